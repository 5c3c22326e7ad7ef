//! How objects are named and referred to.

use std::{fmt, sync::Arc};

use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A Kubernetes resource whose kind is known at compile time.
pub trait Object:
    Resource<DynamicType = ()> + Clone + fmt::Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Object for K where
    K: Resource<DynamicType = ()> + Clone + fmt::Debug + DeserializeOwned + Send + Sync + 'static
{
}

/// An [`Object`] that lives in a namespace.
pub trait Namespaced: Object<Scope = NamespaceResourceScope> {}

impl<K: Object<Scope = NamespaceResourceScope>> Namespaced for K {}

/// An object's namespace and name. Cheap to clone; prints as `namespace/name`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(Arc<str>);

impl Key {
    /// The namespace of a cluster-scoped object is empty.
    pub fn new(namespace: &str, name: &str) -> Self {
        Self(format!("{namespace}/{name}").into())
    }

    pub fn of(object: &impl Resource) -> Self {
        let meta = object.meta();
        Self::new(
            meta.namespace.as_deref().unwrap_or_default(),
            meta.name.as_deref().unwrap_or_default(),
        )
    }

    /// The key of `name` in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(self.namespace(), name)
    }

    pub fn namespace(&self) -> &str {
        self.parts().0
    }

    pub fn name(&self) -> &str {
        self.parts().1
    }

    fn parts(&self) -> (&str, &str) {
        self.0.split_once('/').unwrap_or_default()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Whether Kubernetes takes `name` for most kinds: dotted labels, of 253 characters in all.
pub fn is_object_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_spelled_as_label)
}

/// Whether Kubernetes takes `text` as a host's or a port's name.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_spelled_as_label(text)
}

fn is_spelled_as_label(text: &str) -> bool {
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    !text.is_empty() && text.bytes().all(is_plain) && text.trim_matches('-') == text
}

/// An object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct LocalRef {
    /// The object's name.
    #[schemars(length(min = 1, max = 253))]
    #[schemars(pattern(r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn names_are_plain_labels(label in "[a-z0-9]([-a-z0-9]{0,70}[a-z0-9])?", odd in "[A-Z_/?%é ]") {
            prop_assert_eq!(is_dns_label(&label), label.len() <= 63);
            prop_assert!(is_object_name(&[&*label; 3].join(".")));
            prop_assert!(!is_object_name(&[&*label; 128].join(".")));
            for (before, after) in [("-", ""), ("", "-"), (".", ""), ("", "."), ("a", &*odd)] {
                let wrong = [before, &label, after].concat();
                prop_assert!(!is_object_name(&wrong) && !is_dns_label(&wrong));
            }
        }
    }
}
