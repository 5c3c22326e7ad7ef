//! What the API server checks on apply, for when there is none to ask.
//!
//! The rules come from our own definitions. CEL rules are not evaluated.

use std::collections::HashMap;

use operator_core::is_object_name;
use regex::Regex;
use serde_json::{Value, json};

use crate::api;

pub struct Schemas {
    /// Of each kind's spec.
    by_kind: HashMap<String, Value>,
    patterns: HashMap<String, Regex>,
}

impl Schemas {
    pub fn new() -> anyhow::Result<Self> {
        let by_kind = api::definitions()?.map(|definition| {
            let mut version = json!(definition.spec.versions.first());
            let spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"].take();
            (definition.spec.names.kind, spec)
        });
        let mut patterns = HashMap::new();
        let mut unseen: Vec<_> = by_kind.iter().map(|(_, schema)| schema).collect();
        while let Some(schema) = unseen.pop() {
            if let Some(pattern) = schema["pattern"].as_str() {
                patterns.insert(pattern.to_owned(), Regex::new(pattern)?);
            }
            unseen.extend(schema.as_object().into_iter().flat_map(|it| it.values()));
        }
        Ok(Self {
            by_kind: by_kind.into(),
            patterns,
        })
    }

    pub fn knows(&self, kind: &str) -> bool {
        self.by_kind.contains_key(kind)
    }

    /// Each fault of a manifest of this kind, after the name of its field.
    pub fn faults(&self, kind: &str, manifest: &Value) -> Vec<String> {
        let mut faults = Vec::new();
        let fields = manifest.as_object().into_iter().flat_map(|it| it.keys());
        let known = ["apiVersion", "kind", "metadata", "spec", "status"];
        let unknown = fields.filter(|field| !known.contains(&field.as_str()));
        faults.extend(unknown.map(|field| format!("{field}: is not a known field")));
        if !manifest["metadata"]["name"]
            .as_str()
            .is_some_and(is_object_name)
        {
            faults
                .push("metadata.name: must be lower-case letters, digits, '-' and '.'".to_owned());
        }
        match self.by_kind.get(kind) {
            Some(schema) => self.check("spec", &manifest["spec"], schema, &mut faults),
            None => faults.push(format!("kind: {kind:?} is not one of ours")),
        }
        faults
    }

    fn check(&self, path: &str, value: &Value, schema: &Value, faults: &mut Vec<String>) {
        if let Some(fault) = self.own_fault(value, schema) {
            return faults.push(format!("{path}: {fault}"));
        }
        for (position, item) in value.as_array().into_iter().flatten().enumerate() {
            self.check(
                &format!("{path}[{position}]"),
                item,
                &schema["items"],
                faults,
            );
        }
        let required = schema["required"].as_array().into_iter().flatten();
        let missing = required
            .filter_map(Value::as_str)
            .filter(|field| value[field].is_null());
        faults.extend(missing.map(|field| format!("{path}.{field}: is required")));
        if schema["type"] != "object" || schema["x-kubernetes-preserve-unknown-fields"] == true {
            return;
        }
        for (field, inner) in value.as_object().into_iter().flatten() {
            match schema["properties"]
                .get(field)
                .or(schema.get("additionalProperties"))
            {
                Some(_) if inner.is_null() => {}
                Some(schema) => self.check(&format!("{path}.{field}"), inner, schema, faults),
                None => faults.push(format!("{path}.{field}: is not a known field")),
            }
        }
    }

    fn own_fault(&self, value: &Value, schema: &Value) -> Option<String> {
        let (size, [least, most], unit) = match (schema["type"].as_str()?, value) {
            ("string", Value::String(text)) => (
                text.chars().count() as f64,
                ["minLength", "maxLength"],
                " characters",
            ),
            ("array", Value::Array(items)) => {
                (items.len() as f64, ["minItems", "maxItems"], " items")
            }
            ("integer" | "number", Value::Number(number)) => {
                (number.as_f64()?, ["minimum", "maximum"], "")
            }
            ("object", Value::Object(_)) | ("boolean", Value::Bool(_)) => return None,
            ("string", Value::Number(_) | Value::Bool(_)) => {
                return Some("must be text; put it in quotes".to_owned());
            }
            (wanted, _) => return Some(format!("must be of type {wanted}")),
        };
        if let Some(least) = schema[least].as_f64().filter(|least| size < *least) {
            return Some(format!("must be at least {least}{unit}"));
        }
        if let Some(most) = schema[most].as_f64().filter(|most| size > *most) {
            return Some(format!("must be at most {most}{unit}"));
        }
        if schema["enum"]
            .as_array()
            .is_some_and(|it| !it.contains(value))
        {
            return Some(format!("{value} is not one of {}", schema["enum"]));
        }
        let pattern = self.patterns.get(schema["pattern"].as_str()?)?;
        (!pattern.is_match(value.as_str()?)).then(|| format!("{value} must match {pattern}"))
    }
}
