//! A new folder that appears whole or not at all, takes nobody's place, and is its owner's alone.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path};

use tempfile::TempDir;

use super::{unstageable, unwritable};
use crate::failure::Failure;

pub struct Folder<'a> {
    out: &'a Path,
    staged: TempDir,
}

impl<'a> Folder<'a> {
    pub fn stage(out: &'a Path) -> Result<Self, Failure> {
        let is_empty = || fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_none());
        let is_taken = out.symlink_metadata().is_ok_and(|found| !found.is_dir() || !is_empty());
        if is_taken || out.file_name().is_none() {
            return Err(Failure::usage(
                format!("{} already exists", out.display()),
                "name a new folder with --out",
            ));
        }
        let mut staged = tempfile::Builder::new();
        staged.prefix("daybook-export-").suffix(".partial").permissions(Permissions::from_mode(0o700));
        Ok(Self { out, staged: staged.tempdir_in(parent(out)).map_err(|error| unstageable(out, &error))? })
    }

    /// Where it is until it is finished.
    pub fn path(&self) -> &Path {
        self.staged.path()
    }

    /// A new file, which the caller syncs. A path that is taken, or that leads outside, is an error.
    pub fn create(&self, relative: &str, is_executable: bool) -> Result<File, Failure> {
        let create = || {
            if !Path::new(relative).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other("it is not a plain relative path"));
            }
            let path = self.path().join(relative);
            DirBuilder::new().recursive(true).mode(0o700).create(parent(&path))?;
            File::options()
                .write(true)
                .create_new(true)
                .mode(if is_executable { 0o700 } else { 0o600 })
                .open(path)
        };
        create().map_err(|error| unwritable(&self.out.join(relative), &error))
    }

    /// Renaming fails if anything but an empty folder has taken the name meanwhile.
    pub fn finish(mut self) -> Result<(), Failure> {
        let moved = sync_folders(self.path()).and_then(|()| fs::rename(self.path(), self.out));
        self.staged.disable_cleanup(moved.is_ok());
        moved
            .and_then(|()| File::open(parent(self.out))?.sync_all())
            .map_err(|error| unwritable(self.out, &error))
    }
}

fn sync_folders(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            sync_folders(&entry.path())?;
        }
    }
    File::open(folder)?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
