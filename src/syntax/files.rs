//! All that the expander asks of the file system. An executable carries the answers, so that its
//! program expands again in the same way where the files are gone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

#[derive(Default)]
pub enum Files {
    #[default]
    OnDisk,
    Recording(Recording),
    Replaying(Recording),
    /// In a sandbox.
    Denied,
}

/// The files that were found, with the contents of those that were read.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording(BTreeMap<PathBuf, Option<Vec<u8>>>);

impl Recording {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}

impl Files {
    pub(super) fn exists(&mut self, path: &Path) -> bool {
        if let Self::Replaying(Recording(found)) = self {
            return found.contains_key(path);
        }
        let exists = !matches!(self, Self::Denied) && path.is_file();
        if exists && let Self::Recording(Recording(found)) = self {
            found.entry(path.into()).or_default();
        }
        exists
    }

    pub(super) fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if let Self::Replaying(Recording(found)) = self {
            return found.get(path).cloned().flatten().ok_or(io::ErrorKind::NotFound.into());
        } else if let Self::Denied = self {
            return Err(io::Error::other("not allowed in a sandbox"));
        }
        let bytes = fs::read(path)?;
        if let Self::Recording(Recording(found)) = self {
            found.insert(path.into(), Some(bytes.clone()));
        }
        Ok(bytes)
    }

    /// The canonical path of a file, for finding cycles of inclusion. `None` in a sandbox, or when
    /// a recording is being replayed.
    pub(super) fn identity(&self, path: &Path) -> Option<PathBuf> {
        if matches!(self, Self::Replaying(_) | Self::Denied) {
            None
        } else {
            path.canonicalize().ok()
        }
    }

    /// Goes back to the disk, and gives what was recorded.
    pub fn finish(&mut self) -> Recording {
        match std::mem::take(self) {
            Self::OnDisk | Self::Denied => Recording::default(),
            Self::Recording(recording) | Self::Replaying(recording) => recording,
        }
    }
}
