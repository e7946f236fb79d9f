//! Each module uses only the modules that `docs/architecture.md` allows it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const ROOMS: &[(&str, &[&str])] = &[
    ("layout", &[]),
    ("datum", &["native"]),
    ("scheme", &["datum"]),
    ("native", &[]),
    ("primitive", &["layout"]),
    ("ir", &["datum", "layout", "primitive"]),
    ("syntax", &["datum", "ir", "native"]),
    ("optimize", &["datum", "primitive", "ir"]),
    ("image", &["datum", "layout", "primitive"]),
    ("codegen", &["datum", "primitive", "ir", "layout", "image"]),
    ("runtime", &["datum", "layout", "primitive", "image", "native"]),
    ("interpreter", &["datum", "primitive", "ir", "image", "runtime"]),
    (
        "driver",
        &[
            "datum",
            "ir",
            "syntax",
            "optimize",
            "image",
            "codegen",
            "runtime",
            "interpreter",
            "scheme",
            "native",
        ],
    ),
    ("engine", &["datum", "layout", "image", "native", "runtime", "driver"]),
    ("fuzzing", &["datum", "ir", "syntax", "image", "runtime", "driver", "engine"]),
    ("capi", &["native", "engine"]),
    ("inspect", &["datum", "runtime"]),
    ("cli", &["datum", "ir", "layout", "image", "runtime", "driver", "inspect"]),
];

/// The top-level modules that a file names, `depth` modules below the crate's root.
fn modules_named(source: &str, depth: usize) -> BTreeSet<String> {
    let word = |text: &str| {
        text.trim().chars().take_while(|&each| each.is_alphanumeric() || each == '_').collect()
    };
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n").replace(&"super::".repeat(depth), "crate::");
    let mut named = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(group) => named.extend(group.split(';').next().unwrap().split(',').map(word)),
            None => _ = named.insert(word(path)),
        }
    }
    named.retain(|name| ROOMS.iter().any(|(room, _)| room == name));
    named
}

/// Leaves out unit tests, which may use whatever makes their input.
fn modules_used(folder: &Path, depth: usize) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.file_stem().unwrap() == "tests" {
            continue;
        } else if path.is_dir() {
            used.extend(modules_used(&path, depth + 1));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            used.extend(modules_named(code, depth + usize::from(!path.ends_with("mod.rs"))));
        }
    }
    used
}

#[test]
fn every_module_keeps_to_its_room() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if matches!(name, "lib.rs" | "main.rs") {
            continue;
        }
        let (_, allowed) = ROOMS
            .iter()
            .find(|(room, _)| *room == name)
            .unwrap_or_else(|| panic!("{name} has no room"));
        let mut forbidden = modules_used(&path, 1);
        forbidden.retain(|used| used != name && !allowed.contains(&used.as_str()));
        assert!(forbidden.is_empty(), "{name} may not use {forbidden:?}");
    }
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source = "use crate::{ir, image::Image};\nuse super::super::cli;\n// crate::engine\nfn f() { crate::runtime::g() }";
    assert_eq!(Vec::from_iter(modules_named(source, 2)), ["cli", "image", "ir", "runtime"]);
}
