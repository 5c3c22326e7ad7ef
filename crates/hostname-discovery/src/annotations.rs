//! external-dns's annotations.

use std::collections::BTreeMap;

use dns_name::DnsName;
use kube::{ResourceExt, api::ObjectMeta};
use operator_core::{Cause, PAUSED_ANNOTATION};

use crate::record::{Target, Targets};

/// The present prefix, which wins, and the one before external-dns 0.22.
const PREFIXES: [&str; 2] = [
    "external-dns.kubernetes.io/",
    "external-dns.alpha.kubernetes.io/",
];
/// A year. No DNS operator takes a record with a longer one.
pub const LONGEST_TTL: u32 = 365 * 86_400;

/// An object's annotations, named without their prefix.
#[derive(Clone, Copy)]
pub struct Annotations<'a>(&'a BTreeMap<String, String>);

impl<'a> Annotations<'a> {
    pub fn of(object: &'a impl ResourceExt) -> Self {
        Self(object.annotations())
    }

    /// An empty one counts as absent, since templates leave those behind.
    pub fn get(self, name: &str) -> Option<&'a str> {
        let values = PREFIXES.map(|prefix| self.0.get(&format!("{prefix}{name}")));
        let mut values = values.into_iter().flatten().map(|value| value.trim());
        values.find(|value| !value.is_empty())
    }

    pub fn mistake(name: &str, fault: impl std::fmt::Display) -> Cause {
        Cause::new(
            "InvalidAnnotation",
            format!("the external-dns annotation {name}: {fault}"),
        )
    }

    pub(crate) fn any(self) -> bool {
        self.0.keys().any(|key| is_ours(key))
    }

    pub(crate) fn is_for_another_controller(self) -> bool {
        self.get("controller")
            .is_some_and(|name| !name.eq_ignore_ascii_case("dns-controller"))
    }

    pub(crate) fn hostnames(self, name: &str) -> impl Iterator<Item = Result<DnsName, Cause>> {
        self.list(name).map(move |typed| {
            let hostname: DnsName = typed.parse().map_err(|error| Self::mistake(name, error))?;
            let fault = format_args!("{typed:?} is not a full name such as www.example.com");
            match hostname.parent() {
                Some(_) if !typed.contains('/') => Ok(hostname),
                _ => Err(Self::mistake(name, fault)),
            }
        })
    }

    /// Empty if there is no such annotation.
    pub(crate) fn targets(self) -> Result<Targets, Cause> {
        let target = |typed: &str| match typed.parse()? {
            Target::Name(name) if name.parent().is_none() => Err(format!(
                "{typed:?} is not a full name such as lb.example.com"
            )),
            target => Ok(target),
        };
        let targets: Result<_, String> = self.list("target").map(target).collect();
        targets.map_err(|fault| Self::mistake("target", fault))
    }

    pub(crate) fn ttl(self) -> Result<Option<u32>, Cause> {
        let Some(typed) = self.get("ttl") else {
            return Ok(None);
        };
        // To humantime a capital M is a month.
        let duration = || humantime::parse_duration(&typed.to_lowercase()).ok();
        let seconds = typed.parse().ok().or_else(|| {
            let duration = duration().filter(|it| it.is_zero() || it.as_secs() > 0)?;
            u32::try_from(duration.as_secs()).ok()
        });
        match seconds {
            Some(0) => Ok(None),
            Some(seconds @ 1..=LONGEST_TTL) => Ok(Some(seconds)),
            _ => Err(Self::mistake(
                "ttl",
                format_args!(
                    "{typed:?} is not a TTL of at most 365 days; write seconds or a duration, such as 300 or 5m"
                ),
            )),
        }
    }

    fn list(self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let entries = self.get(name).unwrap_or_default().split([',', '\n']);
        entries.map(str::trim).filter(|entry| !entry.is_empty())
    }
}

fn is_ours(key: &str) -> bool {
    PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Drops the metadata that discovery does not read.
pub(crate) fn trim(meta: &mut ObjectMeta) {
    (meta.labels, meta.owner_references, meta.finalizers) = (None, None, None);
    if let Some(annotations) = &mut meta.annotations {
        annotations.retain(|key, _| is_ours(key) || key == PAUSED_ANNOTATION);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with<T>(name: &str, value: &str, read: impl Fn(Annotations) -> T) -> T {
        read(Annotations(
            &[(format!("{}{name}", PREFIXES[1]), value.to_owned())].into(),
        ))
    }

    fn hostnames(typed: &str) -> Result<Vec<DnsName>, Cause> {
        with("hostname", typed, |it| it.hostnames("hostname").collect())
    }

    #[test]
    fn the_present_prefix_wins() {
        let both = [(0, "60"), (1, "300")];
        let both = both.map(|(at, value)| (format!("{}ttl", PREFIXES[at]), value.to_owned()));
        assert_eq!(Annotations(&both.into()).ttl(), Ok(Some(60)));
    }

    #[test]
    fn what_could_be_misread_is_a_mistake() {
        for typed in [
            "www",
            "my app.example.com",
            "a.com;b.com",
            "https://a.com",
            "a.com/x",
        ] {
            assert!(hostnames(typed).is_err(), "{typed}");
        }
        for typed in [
            "-1",
            "soon",
            "2147483648",
            "400d",
            "31536001",
            "500ms",
            "1.5",
        ] {
            assert!(with("ttl", typed, |it| it.ttl()).is_err(), "{typed}");
        }
        assert!(with("target", "true", |it| it.targets()).is_err());
        for (typed, seconds) in [("0", None), ("", None), ("0s", None), ("1.5h", Some(5400))] {
            assert_eq!(with("ttl", typed, |it| it.ttl()), Ok(seconds));
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn every_spelling_of_a_list_is_one_list(
            names in prop::collection::vec("(\\*\\.)?[a-z]{1,5}\\.example\\.com", 1..4),
            separator in "\\.?( ?, ?|,?\r?\n|,,)",
        ) {
            let typed = format!(" {}{separator}", names.join(&separator).to_uppercase());
            let expected = names.iter().map(|name| name.parse().unwrap()).collect();
            prop_assert_eq!(hostnames(&typed), Ok(expected));
        }

        #[test]
        fn every_spelling_of_a_ttl_is_one_ttl(minutes in 1..600u32, seconds in 0..60u32) {
            let total = minutes * 60 + seconds;
            let units = format!("{minutes}m{seconds}s");
            for typed in [format!(" {total}\n"), format!("{total}s"), units.to_uppercase(), units] {
                prop_assert_eq!(with("ttl", &typed, |it| it.ttl()), Ok(Some(total)));
            }
        }

        #[test]
        fn no_text_panics(typed in "\\PC{0,12}") {
            let _ = (hostnames(&typed), with("ttl", &typed, |it| it.ttl()));
            let _ = with("target", &typed, |it| it.targets());
        }
    }
}
