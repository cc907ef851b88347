//! The readers of reports. None trusts its input, and each takes time in proportion to it.

pub mod catch2;
pub mod dep_info;
pub mod events;
pub mod junit;
pub mod libtest;
pub mod libtest_shown;
pub mod rustc;
pub mod tap;
pub mod trx;
pub mod xml;

/// The lines of a report that are not empty, without their ends.
pub fn lines(report: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', report).chain([report.len()]);
    ends.map(move |end| &report[std::mem::replace(&mut start, end + 1)..end]).filter(|line| !line.is_empty())
}
