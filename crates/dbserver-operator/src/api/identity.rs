//! Tells a server apart from another that once had the same resource name.

use std::borrow::Cow;

use super::{Engine, resource_id};

/// Its text is kept in the state Secret, and so is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity(Cow<'static, str>);

impl Identity {
    pub const EXTERNAL: Self = Self(Cow::Borrowed("external"));
    /// An external server whose resource has gone.
    pub const ABANDONED: Self = Self(Cow::Borrowed("external/deleted"));

    pub fn in_cluster(engine: Engine) -> Self {
        Self(format!("inCluster/{}", engine.name()).into())
    }

    pub fn azure(resource_id: &str) -> Self {
        Self(format!("azure{}", resource_id.to_lowercase()).into())
    }

    pub fn stored(text: String) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The resource ID, if the server is in Azure.
    pub fn azure_id(&self) -> Option<String> {
        // The text is in lower case, which Azure is known to accept only in names.
        let segments = Vec::from_iter(self.0.strip_prefix("azure/")?.split('/'));
        match segments[..] {
            [_, subscription, _, group, _, _, _, name] => {
                Some(resource_id(subscription, group, name))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_releases_texts_keep_their_meaning() {
        let azure = Identity::azure(&resource_id("1F", "Shop", "main"));
        assert_eq!(azure.azure_id(), Some(resource_id("1f", "shop", "main")));
        assert_eq!(Identity::EXTERNAL.azure_id(), None);
        for (identity, text) in [
            (Identity::EXTERNAL, "external"),
            (Identity::ABANDONED, "external/deleted"),
            (Identity::in_cluster(Engine::MySQL), "inCluster/MySQL"),
            (
                azure,
                "azure/subscriptions/1f/resourcegroups/shop/providers/microsoft.dbformysql/flexibleservers/main",
            ),
        ] {
            assert_eq!(identity, Identity::stored(text.to_owned()));
        }
    }
}
