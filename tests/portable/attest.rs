//! `probate attest`, and what real cosign and `probate verify` make of it.

use serde_json::Value;

use crate::world::*;

const SIGN: &str = "--key key.pem --out signed.json";
const SIGNED: &str = "signed.json --key public.pem";

fn make_key(world: &World) {
    world.outside("openssl", "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem").is(0, "");
    world.outside("openssl", "pkey -in key.pem -pubout -out public.pem").is(0, "");
}

fn attest(world: &World, evidence: &str) -> Value {
    make_key(world);
    world.probate(&format!("attest {evidence} {SIGN}")).is(0, "signed a statement");
    world.write("payload", world.json("signed.json")["dsseEnvelope"]["payload"].as_str().unwrap());
    world.outside("openssl", "base64 -d -A -in payload").json()
}

fn cosign(world: &World, subject: &str) -> Said {
    let kind = "https://in-toto.io/attestation/test-result/v0.1";
    let flags = format!("--key public.pem --insecure-ignore-tlog --type {kind} --bundle signed.json");
    world.outside("cosign", &format!("verify-blob-attestation {flags} {subject}"))
}

#[test]
fn cosign_and_verify_accept_the_pinned_source_and_no_other() {
    let world = World::tested(PASSES);
    let statement = attest(&world, RECEIPT);
    assert_eq!(statement["predicate"]["result"], "PASSED");
    assert_eq!(statement["subject"][0]["digest"]["sha256"], sha256(EVEN));
    cosign(&world, "project/even.py").is(0, "Verified OK");
    cosign(&world, "project/test_even.py").is(0, "Verified OK");
    world.verify(SIGNED, "--root project").is(0, "PASSED");

    world.write("project/even.py", GUTTED);
    cosign(&world, "project/even.py").is(1, "digest");
    world.verify(SIGNED, "--root project").is(1, "even.py is not the file");
    world.verify("signed.json", "").is(3, "--key");
    world.verify(RECEIPT, "--key public.pem").is(1, "has none");
}

#[test]
fn only_a_pass_reads_as_passed() {
    let flaky = World::new();
    flaky.write("project/test_a.py", "import pytest\nseen = []\n@pytest.mark.flaky(reruns=1)\ndef test_a():\n    seen.append(1)\n    assert len(seen) > 1\n");
    flaky.test("pytest", "");
    let source_only = World::new();
    std::os::unix::fs::symlink(repository("fixtures/library"), source_only.path("library")).unwrap();
    source_only
        .probate("validate-bundle --input library/bundle --out . --acceptance-out sign_off.json")
        .is(0, "");
    for (world, evidence, verdict) in [
        (World::tested(FAILS), RECEIPT, "FAILED"),
        (World::tested(EXITS), RECEIPT, "UNKNOWN"),
        (flaky, RECEIPT, "FLAKY"),
        (World::checked(GUTTED, ""), SIGN_OFF, "blocked"),
        (World::checked(NEEDS_HELPER, ""), SIGN_OFF, "incomplete"),
        (source_only, "sign_off.json --bundle library/bundle", "source_only"),
    ] {
        let statement = attest(&world, evidence);
        assert_eq!(statement["predicate"]["result"], "FAILED", "{verdict}");
        assert_eq!(statement["predicate"]["probate"]["verdict"], verdict);
        world.verify(SIGNED, "").is(1, verdict);
    }
}

#[test]
fn a_sign_off_is_attested_with_its_excluded_probes() {
    let world = World::checked(EVEN, "--skip three");
    let statement = attest(&world, SIGN_OFF);
    assert_eq!(statement["predicate"]["probate"]["excludedProbes"][0], "three");
    cosign(&world, "bundle/source_modules/even.py").is(0, "Verified OK");
    world.verify(SIGNED, "--bundle bundle").is(0, "excluded: three");
    std::os::unix::fs::symlink("even.py", world.path("bundle/source_modules/link.py")).unwrap();
    world.verify(SIGNED, "--bundle bundle").is(1, "a finding as well");
    world.bundle("other", GUTTED);
    world.verify(SIGNED, "--bundle other").is(1, "digest");
}

#[test]
fn what_does_not_verify_is_not_signed_and_no_input_is_replaced() {
    let world = World::tested(FAILS);
    make_key(&world);
    for input in ["receipt.json", "plan.json", "key.pem", "project/even.py", "reports/reports/main.jsonl"] {
        let before = world.read(input);
        world.probate(&format!("attest {RECEIPT} --key key.pem --out {input}")).is(2, "--out");
        assert_eq!(world.read(input), before);
    }
    world.probate(&format!("attest {RECEIPT} {SIGN}")).is(0, "FAILED");
    world.probate(&format!("attest {RECEIPT} {SIGN} --require-pass")).is(1, "nothing was signed");
    world.probate(&format!("attest receipt.json {SIGN}")).is(3, "nothing was signed");
    world.edit("receipt.json", |it| it["verdict"] = "PASSED".into());
    world.probate(&format!("attest {RECEIPT} {SIGN}")).is(1, "nothing was signed");
    assert!(!world.path("signed.json").exists());
}

#[test]
fn an_edited_attestation_or_another_key_differs() {
    let world = World::tested(FAILS);
    let mut forged = attest(&world, RECEIPT);
    forged["predicate"]["result"] = "PASSED".into();
    forged["predicate"]["probate"]["verdict"] = "PASSED".into();
    world.write("forged", forged.to_string());
    let forged = world.outside("openssl", "base64 -A -in forged").stdout;
    for (at, value, named) in [
        ("/dsseEnvelope/payload", forged.trim().into(), "does not fit the statement"),
        ("/dsseEnvelope/signatures/0/sig", "AAAA".into(), "does not fit the statement"),
        ("/dsseEnvelope/signatures/0/sig", "?".into(), "not Base64"),
        ("/dsseEnvelope/signatures", Value::Array(vec![]), "not a whole attestation"),
        ("/dsseEnvelope/payloadType", "text/plain".into(), "payloadType"),
        ("/verificationMaterial/publicKey/hint", "AAAA".into(), "hint"),
    ] {
        world.with_changed(
            "signed.json",
            |it| *it.pointer_mut(at).unwrap() = value,
            || drop(world.verify(SIGNED, "").is(1, named)),
        );
    }
    make_key(&world);
    world.verify(SIGNED, "").is(1, "another key");
}

#[test]
fn a_wrong_key_is_refused_with_advice_and_none_of_it_is_printed() {
    let world = World::tested(PASSES);
    make_key(&world);
    for (make, why) in [
        ("pkcs8 -topk8 -in key.pem -passout pass:secret", "is encrypted"),
        ("ec -in key.pem", "SEC1"),
        ("pkey -in key.pem -pubout", "is a public key"),
        ("pkey -in key.pem -outform DER", "PKCS#8 PEM"),
        ("genpkey -algorithm ED25519", "P-256"),
        ("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384", "P-256"),
        ("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:secp256k1", "P-256"),
    ] {
        world.outside("openssl", &format!("{make} -out wrong.pem")).is(0, "");
        let said = world
            .probate(&format!("attest {RECEIPT} --key wrong.pem --out signed.json"))
            .is(2, why)
            .is(2, "openssl genpkey");
        let key = std::fs::read_to_string(world.path("wrong.pem")).unwrap_or_default();
        assert!(key.lines().filter(|line| line.len() > 8).all(|line| !said.text.contains(line)));
    }
    world.probate(&format!("attest {RECEIPT} --key absent.pem --out signed.json")).is(2, "openssl genpkey");
    world.verify("receipt.json", "--key key.pem").is(2, "is a private key").is(2, "-pubout");

    world.write("key.pem", format!("\u{feff}\r\n{}\r\n", world.read("key.pem").replace('\n', " \r\n  ")));
    world.probate(&format!("attest {RECEIPT} {SIGN}")).is(0, "PASSED");
    world.verify(SIGNED, "").is(0, "PASSED");
}

#[test]
fn cosign_accepts_a_project_of_any_size_and_verify_covers_all_of_it() {
    for (files, first_subject) in [(1024, "deep/0000"), (1025, "SHA256SUMS")] {
        let world = World::new();
        world.project(PASSES);
        (0..files - 2)
            .for_each(|number| world.write(&format!("project/deep/{number:04}"), number.to_string()));
        world.test("unittest", "").is(0, "");
        let statement = attest(&world, RECEIPT);
        assert_eq!(statement["subject"][0]["name"], first_subject);
        cosign(&world, "project/even.py").is(0, "Verified OK");
        world.verify(SIGNED, "--root project").is(0, &format!("every pinned file ({files})"));

        let mut listing = world.command("sh", "-c");
        let listing =
            listing.arg("cd project && sha256sum deep/* even.py test_even.py >../SHA256SUMS").status();
        assert!(listing.unwrap().success());
        cosign(&world, "SHA256SUMS").is(if files > 1024 { 0 } else { 1 }, "");
        let last = format!("deep/{:04}", files - 3);
        world.write(&format!("project/{last}"), "changed");
        world.verify(SIGNED, "--root project").is(1, &last);
    }
}
