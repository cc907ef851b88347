//! The bundle commands, end to end, through the release binary and its real guests.

#[path = "../common/mod.rs"]
mod common;

mod against_cpython;
mod answers;
mod applying;
mod attempts;
mod built_in;
mod by_name;
mod caching;
mod children;
mod comparisons;
mod corpora;
mod drafting;
mod existing_tests;
mod expectations;
mod hunting;
mod imports;
mod installation;
mod interpreter;
mod manifests;
mod mutation;
mod mutation_limits;
mod packing;
mod pages;
mod properties;
mod published;
mod python_package;
mod recording;
mod records;
mod sandbox;
mod scripts;
mod setup;
mod stand_in;
mod suites;
mod support;
mod upgrades;
