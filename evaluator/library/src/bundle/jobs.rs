//! Shares tasks out among the instances of the subject.

use std::{sync::Mutex, thread};

use probate_sandbox::{engine, error::Error, subject::Subject};

/// The results are in the order of the tasks.
pub fn share_out<T: Send, R: Send>(
    subjects: &mut [Subject],
    tasks: Vec<T>,
    run: impl Fn(&mut Subject, T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let count = tasks.len();
    let (queue, done) = (Mutex::new(tasks.into_iter().enumerate()), Mutex::new(Vec::new()));
    let work = |subject: &mut Subject| {
        let next = || queue.lock().expect("no thread panics").next();
        while let Some((index, task)) = next() {
            let ran = run(subject, task);
            let has_failed = ran.is_err();
            done.lock().expect("no thread panics").push((index, ran));
            if has_failed {
                return;
            }
        }
    };
    thread::scope(|scope| {
        let mut subjects = subjects.iter_mut().take(count);
        let own = subjects.next();
        for subject in subjects {
            // If a thread cannot start, the others do its share.
            let _ = engine::guest_thread().spawn_scoped(scope, || work(subject));
        }
        own.map(work);
    });
    let mut done = done.into_inner().expect("no thread panics");
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, ran)| ran).collect()
}
