//! The names of imported objects. A second import must update the first one's objects, so these
//! must never change.

use dns_name::DnsName;
use operator_core::is_object_name;
use zone_data::{Name, Type};

use crate::{api::Reference, digest::short_digest};

/// Leaves room for the type and the digest within Kubernetes's 253 characters.
const LONGEST_STEM: usize = 220;

/// The zone's own name, if Kubernetes allows that.
pub fn of_zone(zone: &DnsName) -> String {
    if is_object_name(zone.as_str()) {
        return zone.to_string();
    }
    let digest = short_digest(&[zone.as_str().as_bytes()]);
    format!("{}-{}", stem(&zone.into()), &digest[..8])
}

/// Such as `www.example.com-a-1f0c93be`. The digest tells apart names with one stem, and the same
/// record in two zones, as a delegation is.
pub fn of_record(zone_object: &str, name: &Name, type_: Type) -> String {
    let digest = short_digest(&[name.wire(), zone_object.as_bytes()]);
    let mut text = stem(name);
    text.extend(["-", &type_.to_string(), "-", &digest[..8]]);
    text.make_ascii_lowercase();
    text
}

fn stem(name: &Name) -> String {
    let mut stem = String::with_capacity(name.wire().len() + 24);
    for label in name.labels() {
        let label = if label == b"*" { b"wildcard" } else { label };
        let words = label.split(|byte| !byte.is_ascii_alphanumeric());
        for (position, word) in words.filter(|word| !word.is_empty()).enumerate() {
            if !stem.is_empty() {
                stem.push(if position == 0 { '.' } else { '-' });
            }
            stem.extend(word.iter().copied().map(char::from));
        }
    }
    stem.truncate(LONGEST_STEM);
    stem.truncate(stem.trim_end_matches(['.', '-']).len());
    if stem.is_empty() {
        "x".to_owned()
    } else {
        stem
    }
}

pub fn checked(typed: &str) -> Result<String, &'static str> {
    let name = is_object_name(typed).then(|| typed.to_owned());
    name.ok_or("use lower-case letters, digits, '-' and '.'")
}

pub fn reference(typed: &str) -> Result<Reference, &'static str> {
    let parts = typed.split_once('/');
    Ok(Reference {
        name: checked(parts.map_or(typed, |(_, name)| name))?,
        namespace: parts.map(|(namespace, _)| checked(namespace)).transpose()?,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_are_those_of_earlier_releases() {
        let zone = |text: &str| text.parse::<DnsName>().unwrap();
        assert_eq!(of_zone(&zone("Example.COM.")), "example.com");
        assert_eq!(
            of_zone(&zone("0/26.2.0.192.in-addr.arpa")),
            "0-26.2.0.192.in-addr.arpa-85a0cd4e"
        );
        let wildcard = Name::from(&zone("*._tcp.example.com"));
        assert_eq!(
            of_record("example.com", &wildcard, Type::TXT),
            "wildcard.tcp.example.com-txt-d566965d"
        );
    }

    fn names() -> impl Strategy<Value = DnsName> {
        let text = prop_oneof![
            "(\\*\\.)?[a_/-]{1,2}(\\.[a_]){0,2}",
            "([a-]{60}\\.){3}a{30,40}\\.[a_]{9}"
        ];
        text.prop_map(|text| text.parse().unwrap())
    }

    proptest! {
        #![proptest_config(testkit::seeded(1024))]

        #[test]
        fn names_are_valid_and_distinct(one in (names(), names()), other in (names(), names())) {
            let named = |(zone, name): &(DnsName, DnsName)| of_record(&of_zone(zone), &name.into(), Type::OPENPGPKEY);
            prop_assert!(is_object_name(&of_zone(&one.0)) && is_object_name(&named(&one)));
            prop_assert_eq!(named(&one) == named(&other), one == other);
            let moved = (other.0, one.1.clone());
            prop_assert_eq!(named(&one) == named(&moved), one == moved);
        }
    }
}
