//! Notices a folder that is moved away and back, which changes no `ctime` of the files in it.
//! The folder's own `ctime` cannot tell: it also changes whenever a test makes a file there.

pub use system::RenameWatch;

#[cfg(target_os = "linux")]
mod system {
    use std::{
        collections::HashMap,
        iter,
        path::{Path, PathBuf},
    };

    use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

    pub struct RenameWatch {
        queue: Option<Inotify>,
        folders: HashMap<WatchDescriptor, PathBuf>,
        complete: bool,
    }

    impl RenameWatch {
        pub fn new() -> Self {
            let queue = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok();
            Self { queue, folders: HashMap::new(), complete: true }
        }

        pub fn watch(&mut self, folder: &Path) {
            match self
                .queue
                .as_ref()
                .and_then(|queue| queue.add_watch(folder, AddWatchFlags::IN_MOVE_SELF).ok())
            {
                Some(watch) => drop(self.folders.insert(watch, folder.into())),
                None => self.complete = false,
            }
        }

        /// False where the system had no watch left to give.
        pub fn is_complete(&self) -> bool {
            self.complete
        }

        pub fn moved(&self) -> Vec<&Path> {
            let events = iter::from_fn(|| self.queue.as_ref()?.read_events().ok()).flatten();
            events.filter_map(|event| Some(self.folders.get(&event.wd)?.as_path())).collect()
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub struct RenameWatch;

    impl RenameWatch {
        pub fn new() -> Self {
            Self
        }

        pub fn watch(&mut self, _folder: &Path) {}

        pub fn is_complete(&self) -> bool {
            false
        }

        pub fn moved(&self) -> Vec<&Path> {
            Vec::new()
        }
    }
}
