//! `fixtures/comparison` is a folder that `probate test --against` left, which must keep verifying.

use crate::world::*;

#[test]
fn a_stored_comparison_fits_its_schema_verifies_and_is_signed_with_its_acceptances() {
    let world = World::new();
    for name in ["fixtures/comparison", "docs/schemas/comparison.schema.json"] {
        assert!(world.command("cp", "-R").arg(repository(name)).arg(".").status().unwrap().success());
    }
    assert_eq!(world.probate("schema comparison").stdout, world.read("comparison.schema.json"));
    world
        .outside(
            "python",
            "-m check_jsonschema --schemafile comparison.schema.json comparison/comparison.json",
        )
        .is(0, "ok");
    world.probate("verify comparison --require-pass").is(0, "the verdict of the comparison is PASSED");
    world.outside("openssl", "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem").is(0, "");
    world.outside("openssl", "pkey -in key.pem -pubout -out public.pem").is(0, "");
    world.probate("attest comparison --key key.pem --out signed.json").is(0, "whose result is PASSED");
    world.probate("verify signed.json --key public.pem").is(0, "accepted: test_calc.T.test_negative");

    let record = world.read("comparison/comparison.json");
    world.write("comparison/comparison.json", record.replace("\"accepted\": true", "\"accepted\": false"));
    world.probate("attest comparison --key key.pem --out signed.json").is(1, "nothing was signed");
}
