//! Assembles the trampolines once for each strategy, giving them the offsets of `src/layout` as a
//! header, stamps the sources, and indexes the libraries in `src/scheme` for the compiler.

use std::ffi::OsStr;
use std::fmt::{Debug, Write};
use std::path::PathBuf;
use std::{env, fs};

#[cfg(feature = "compiler")]
#[allow(dead_code, reason = "the index needs only part of the reader")]
#[path = "src/scheme/indexing/datum.rs"]
mod datum;
#[cfg(feature = "compiler")]
#[path = "src/scheme/indexing/indexer.rs"]
mod indexer;
#[allow(dead_code, unused_imports, reason = "the trampolines need only part of the layout")]
#[path = "src/layout/mod.rs"]
mod layout;

use layout::Strategy;
use layout::context::{FIELDS, HEAP_SLACK, NURSERY_SPAN, Probe, Routine, Service};
use layout::object::{Kind, PROCEDURE_CAPTURES, PROCEDURE_CODE, offset};
use layout::stack::*;
use layout::word::{FRAMES_TAG, OBJECT_TAG, PROCEDURE_TAG, TAG_BITS, TAG_MASK};
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (arch, os) = (env::var("CARGO_CFG_TARGET_ARCH")?, env::var("CARGO_CFG_TARGET_OS")?);
    let is_plain_64_bit = env::var("CARGO_CFG_TARGET_POINTER_WIDTH")? == "64"
        && env::var("CARGO_CFG_TARGET_ENDIAN")? == "little";
    let source = PathBuf::from(format!("asm/{arch}.S"));
    if os != "linux" || !matches!(arch.as_str(), "x86_64" | "aarch64") || !is_plain_64_bit {
        println!(
            "cargo::error=Segue runs on Linux with x86-64 or aarch64, not on {os} with {arch}"
        );
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    #[cfg(feature = "compiler")]
    match libraries() {
        Ok(code) => fs::write(out.join("libraries.rs"), code)?,
        Err(error) => {
            println!("cargo::error={error}");
            return Ok(());
        }
    }
    fs::write(out.join("layout.h"), header()?)?;
    fs::write(out.join("stamp"), stamp()?)?;
    for number in 0..Strategy::COUNT {
        let strategy = Strategy::numbered(number);
        let mut build = cc::Build::new();
        for (name, value) in [
            ("CALL_AND_RET", strategy.call_and_ret.into()),
            ("COPY_ALL", strategy.copy_all.into()),
            ("TRACED", strategy.traced.into()),
            ("DESCRIPTOR_GAP", strategy.descriptor_gap(arch == "aarch64")),
        ] {
            build.define(name, value.to_string().as_str());
        }
        build.define("TABLE", format!("segue_routines_{number}").as_str());
        build.file(&source).include(&out).try_compile(&format!("segue_trampolines_{number}"))?;
    }
    // `segue build` derives each executable's id from this one, and not every linker adds it.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    if env::var("CARGO_CFG_TARGET_ENV")? == "gnu" {
        // With the unwinder inside, a built program needs and loads one shared library fewer.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    for watched in SOURCES {
        println!("cargo::rerun-if-changed={watched}");
    }
    Ok(())
}

/// What compiled code and the runtime agree on. Not the manifest, which `cargo package` rewrites.
const SOURCES: [&str; 3] = ["asm", "build.rs", "src"];

/// A hash of the sources, the same for every target and profile.
fn stamp() -> std::io::Result<[u8; 20]> {
    let mut hash = sha1_smol::Sha1::new();
    for entry in SOURCES.iter().flat_map(|root| WalkDir::new(root).sort_by_file_name()) {
        let path = entry?.into_path();
        let is_source = |extension| ["rs", "S", "scm", "sld"].map(OsStr::new).contains(&extension);
        if path.extension().is_some_and(is_source) && path.is_file() {
            let bytes = fs::read(&path)?;
            hash.update(format!("{} {}\n", path.display(), bytes.len()).as_bytes());
            hash.update(&bytes);
        }
    }
    Ok(hash.digest().bytes())
}

/// The Rust code for `scheme::SOURCES`.
#[cfg(feature = "compiler")]
fn libraries() -> Result<String, Box<dyn std::error::Error>> {
    const FOLDER: &str = "src/scheme/";
    let mut files = Vec::new();
    for entry in WalkDir::new(FOLDER).sort_by_file_name() {
        let path = entry?.into_path();
        if !path.extension().is_some_and(|it| it == "scm" || it == "sld") || !path.is_file() {
            continue;
        }
        let name = path.strip_prefix(FOLDER)?.display().to_string();
        let text = fs::read_to_string(&path).map_err(|error| format!("{FOLDER}{name}: {error}"))?;
        let datum::index::File { path, text, forms, assigned, is_pausable } =
            indexer::index(name.leak(), text.leak()).map_err(|error| format!("{FOLDER}{error}"))?;
        files.push(format!(
            "File {{ path: {path:?}, text: {text:?}, forms: &{forms:?}, assigned: &{assigned:?}, \
             is_pausable: {is_pausable} }}"
        ));
    }
    Ok(format!("pub static SOURCES: [File; {}] = [\n{}\n];\n", files.len(), files.join(",\n")))
}

fn header() -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    macro_rules! define {
        ($($name:ident)* => $value:expr) => {
            for (name, constant) in [$((stringify!($name), $name as usize)),*] {
                writeln!(text, "#define {name} ({})", $value(constant))?;
            }
        };
    }
    define!(HEAP_SLACK JUMP_WORDS NURSERY_SPAN SMALL_FRAME FRAME_SIZE_BEFORE MARK_BYTES SEGMENT_TAG BUNDLE_TAG FRAMES_TAG
            PROCEDURE_TAG OBJECT_TAG TAG_BITS TAG_MASK SLICE_WORDS MERGEABLE TAKES_SEVERAL => |constant| constant);
    define!(MARK_RETURN MARK_REST MARK_TAG MARK_PAYLOAD MARK_PREVIOUS MARK_CACHE
            => |field| offset(0, field));
    define!(PROCEDURE_CODE SLICE_TAG SLICE_PAYLOAD SLICE_FRAMES JUMP_DETOUR WRAPPER_PROCEDURE PROCEDURE_CAPTURES
            => |field| offset(PROCEDURE_TAG, field));
    define!(NODE_FRAMES NODE_NEXT => |field| offset(OBJECT_TAG, field));
    writeln!(text, "#define SLICE_HEADER {}", Kind::Procedure.header(SLICE_WORDS - 1))?;
    writeln!(text, "#define JUMP_HEADER {}", Kind::Procedure.header(JUMP_WORDS - 1))?;
    writeln!(text, "#define FIRST_MASK_BEFORE {}", frame_mask_before(0))?;
    writeln!(text, "#define TUPLE_KIND {}", Kind::Tuple as u8)?;
    writeln!(text, "#define EMPTY_LIST {}", layout::word::NULL)?;
    writeln!(text, "#define NO_TAG {}", layout::word::FALSE)?;
    for (field, offset) in FIELDS {
        writeln!(text, "#define CONTEXT_{} {offset}", field.to_uppercase())?;
    }
    let services = Service::ALL.iter().map(|&it| ("SERVICE", snake_case(it), it as u32));
    let probes = Probe::ALL.iter().map(|&it| ("PROBE", snake_case(it), it as u32));
    for (prefix, name, number) in services.chain(probes) {
        writeln!(text, "#define {prefix}_{} {number}", name.to_uppercase())?;
    }
    let routines: Vec<_> = Routine::ALL.iter().map(snake_case).collect();
    writeln!(text, "#define ROUTINES {}", routines.join(", "))?;
    Ok(text)
}

fn snake_case(variant: impl Debug) -> String {
    let name = format!("{variant:?}");
    let starts = name.match_indices(char::is_uppercase).map(|(at, _)| at).chain([name.len()]);
    let starts: Vec<_> = starts.collect();
    let words: Vec<_> = starts.windows(2).map(|word| &name[word[0]..word[1]]).collect();
    words.join("_").to_lowercase()
}
