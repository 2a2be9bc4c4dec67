//! Keeps the data in `dump.rdb`.
//!
//! A timed save runs in a forked child, so clients carry on. Every save writes
//! a new file and renames it over the old one, so a crash leaves one or the
//! other. While saving fails, writes are refused rather than accepted and lost.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use redmarrow::keyspace::Skip;
use redmarrow::{Keyspace, OrderIndex, ResizePolicy};

use super::error::{Done, Error, fail};
use super::fork::Child;
use super::{Store, log};

const FILE_NAME: &str = "dump.rdb";

/// How long after a failed save the next is tried.
const RETRY: Duration = Duration::from_secs(5);

pub const CANNOT_SAVE: Error = Error::new(
    "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to \
     disk. Commands that may modify the data set are disabled, because this instance is \
     configured to report errors during writes if RDB snapshotting fails \
     (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB \
     error.",
);

pub struct Snapshots {
    dir: PathBuf,
    /// The directory itself, locked for as long as it is open.
    _lock: File,
    /// The saving child, and the keyspace's count of changes when it forked.
    child: Option<(Child, u64)>,
    /// That count for the data in the file.
    pub saved_changes: u64,
    /// When the last save succeeded, or else when the server started.
    pub saved_at: Instant,
    pub saved_at_unix: i64,
    /// When the last save failed, if it did.
    pub failed_at: Option<Instant>,
}

impl Snapshots {
    pub fn is_saving(&self) -> bool {
        self.child.is_some()
    }

    fn write<I: OrderIndex>(&self, keys: &Keyspace<I>) -> io::Result<()> {
        let path = self.dir.join(FILE_NAME);
        (keys.save(&path)).inspect_err(|error| log!("Cannot save {path:?}: {error}"))
    }

    /// Notes how a save of the data as of `changes` ended.
    fn finish<I: OrderIndex>(&mut self, keys: &mut Keyspace<I>, changes: u64, succeeded: bool) {
        keys.set_resize_policy(ResizePolicy::Enable);
        if succeeded {
            self.saved_changes = changes;
            self.saved_at = Instant::now();
            self.saved_at_unix = keys.now_ms() / 1000;
            self.failed_at = None;
        } else {
            self.failed_at = Some(Instant::now());
            self.remove_partial_files();
        }
    }

    fn cancel<I: OrderIndex>(&mut self, keys: &mut Keyspace<I>) {
        if self.child.take().is_some() {
            keys.set_resize_policy(ResizePolicy::Enable);
            self.remove_partial_files();
        }
    }

    /// A save that is killed cannot remove its own file.
    fn remove_partial_files(&self) {
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if redmarrow::glob::matches(b"dump.rdb.*.saving", entry.file_name().as_encoded_bytes())
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Two servers in one directory would overwrite each other's data.
fn lock(dir: &Path) -> io::Result<File> {
    let handle = File::open(dir.join("."))?;
    // A server that was killed a moment ago may still be on its way out.
    for _ in 0..20 {
        match handle.try_lock() {
            Ok(()) => return Ok(handle),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(25)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::Error::other("another server holds it"))
}

impl<I: OrderIndex> Store<I> {
    /// Takes `dir` for this store, and loads the file in it if there is one.
    pub fn open(&mut self, dir: &Path) -> Result<(), String> {
        let lock = lock(dir).map_err(|error| format!("cannot use {dir:?}: {error}"))?;
        let path = dir.join(FILE_NAME);
        // Starting with less than the file holds would erase the rest at the next
        // save. A link to a missing file is no sign that there is no data.
        if !(path.symlink_metadata()).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            (self.keys.load(&path, Skip::default()))
                .map_err(|error| format!("cannot load {path:?}: {error}"))?;
        }
        let snapshots = Snapshots {
            dir: dir.to_owned(),
            _lock: lock,
            child: None,
            saved_changes: self.keys.changes(),
            saved_at: Instant::now(),
            saved_at_unix: self.keys.now_ms() / 1000,
            failed_at: None,
        };
        snapshots.remove_partial_files();
        self.snapshots = Some(snapshots);
        Ok(())
    }

    /// Whether this store is meant to keep its data.
    pub(super) fn persists(&self) -> bool {
        self.snapshots.is_some() && !self.settings.save_points.is_empty()
    }

    #[inline]
    pub(super) fn cannot_save(&self) -> bool {
        (self.snapshots.as_ref()).is_some_and(|disk| disk.failed_at.is_some()) && self.persists()
    }

    /// Saves while every client waits, in place of any save under way.
    pub(super) fn save(&mut self) -> Done {
        let Some(disk) = &mut self.snapshots else {
            return fail("ERR this store has no directory to save in");
        };
        disk.cancel(&mut self.keys);
        let (written, changes) = (disk.write(&self.keys), self.keys.changes());
        disk.finish(&mut self.keys, changes, written.is_ok());
        written.map_err(|error| format!("ERR cannot save {FILE_NAME}: {error}").into())
    }

    pub(super) fn save_if_due(&mut self) {
        let (Some(disk), changes) = (&mut self.snapshots, self.keys.changes()) else {
            return;
        };
        if let Some((child, changes)) = &mut disk.child {
            if let (Some(succeeded), changes) = (child.finished(), *changes) {
                disk.child = None;
                disk.finish(&mut self.keys, changes, succeeded);
                log!(
                    "The background save {}",
                    if succeeded { "is done" } else { "failed" }
                );
            }
            return;
        }
        let is_due = |&(time, least): &(Duration, u64)| match disk.failed_at {
            Some(at) => at.elapsed() >= RETRY,
            None => disk.saved_at.elapsed() >= time && changes - disk.saved_changes >= least,
        };
        if self.settings.save_points.iter().any(is_due) {
            match Child::spawn(|| disk.write(&self.keys).is_ok()) {
                Ok(child) => {
                    disk.child = Some((child, changes));
                    // A rehash would touch, and so copy, every page of a table.
                    self.keys.set_resize_policy(ResizePolicy::Avoid);
                }
                Err(error) => {
                    log!("Cannot start a background save: {error}");
                    disk.finish(&mut self.keys, changes, false);
                }
            }
        }
    }

    /// Stops, after saving if `save` says so or, by default, if the store persists.
    pub fn shut_down(&mut self, save: Option<bool>) -> Done {
        self.keys.freeze_time();
        if save.unwrap_or(self.persists()) {
            self.save()?;
        } else if let Some(disk) = &mut self.snapshots {
            disk.cancel(&mut self.keys);
        }
        self.stopped = true;
        Ok(())
    }
}
