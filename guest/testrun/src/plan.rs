//! Derives the invocation from a request, and admits a plan only if it would be derived again.

use std::collections::BTreeMap;

use probate_common::json;
use probate_protocol::{
    Sha256,
    limits::{DOCUMENT_BYTES, MIB},
    testrun::{
        Admitted, Answer,
        command::{GIT, SHELL},
        plan::{self, Inheritance, Invocation, PROFILE, Plan, RUN_VARIABLE},
        request::{Request, Tool},
    },
    wire::Blobs,
};
use serde_json::Value;

use crate::{
    catalogue,
    derivation::{Derivation, args},
    receipt::{self, Stamp},
    refusal, request, selection, shard, steps, stored, writes,
};

/// Without a `revision`, by the profile's newest.
pub fn derive<'a>(
    request: &'a Request,
    executable: &'a Tool,
    revision: Option<u32>,
) -> Answer<Derivation<'a>> {
    let profile = catalogue::find(&request.runner).map_err(|why| refusal("runner", why))?;
    let revision = revision.unwrap_or(profile.revision());
    if !profile.revisions.contains(&revision) {
        return Err(format!(
            "the plan is of revision {revision} of the {} profile, which this release does not have; use a later \
             release, or make the plan again with `probate test plan`",
            profile.id
        ));
    }
    request::check(request, profile, revision)?;
    selection::admit(request)?;
    request::program(&executable.executable).map_err(|why| format!("--executable {why}"))?;

    let invocation =
        Invocation { folders: args(["home", "tmp", "profile", "reports"]), ..Invocation::default() };
    let program = request.command.as_ref().map_or(&executable.executable, |command| &command.program);
    let mut derived = Derivation {
        request,
        executable: program,
        revision,
        invocation,
        files: BTreeMap::new(),
        extended: Vec::new(),
    };
    let path_first = request.command.as_ref().map_or(&[][..], |command| &command.path_first);
    if request.inherit {
        let steering = profile.command.iter().flat_map(|command| command.steering);
        let except = steering.map(|name| name.to_string()).collect();
        derived.invocation.inherits = Some(Inheritance { except, path_first: path_first.into() });
        // The operator's own would be read-only, or out of sight. The run has a /tmp to itself.
        if request.confine && !request.environment.contains_key("TMPDIR") {
            derived.set("TMPDIR", "/tmp");
        }
    } else {
        let mut folders: Vec<&str> = path_first.iter().map(String::as_str).collect();
        let tools = request.tools.iter().filter(|(name, _)| ![GIT, SHELL].contains(&name.as_str()));
        for program in [executable].into_iter().chain(tools.map(|(_, tool)| tool)) {
            let folder = program.executable.rsplit_once('/').map_or("/", |(folder, _)| folder.max("/"));
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        derived.set("PATH", folders.join(":"));
        derived.set("HOME", derived.path("home"));
        derived.set("TMPDIR", derived.path("tmp"));
    }
    steps::derive(&mut derived)?;
    shard::derive(&mut derived, profile)?;
    (profile.derive)(&mut derived)?;
    writes::derive(&mut derived, executable)?;
    for (name, value) in
        request.environment.iter().filter(|(name, _)| !derived.extended.contains(&name.as_str()))
    {
        if name == RUN_VARIABLE
            || derived.invocation.environment.insert(name.clone(), value.clone()).is_some()
        {
            return Err(refusal(
                "environment",
                format_args!("{name} is set by Probate, and never by a request"),
            ));
        }
    }
    Ok(derived)
}

/// Returns the plan, its digest and its text.
pub fn make(request: Request, executable: Tool) -> Answer<(Plan, Sha256, Vec<u8>)> {
    let Derivation { invocation, revision, .. } = derive(&request, &executable, None)?;
    let plan = Plan { profile: PROFILE.into(), revision, executable, invocation, request };
    let text = stored(&plan)?;
    if text.len() as u64 > DOCUMENT_BYTES {
        return Err(format!(
            "the plan would be larger than the limit of {} MiB for a document",
            DOCUMENT_BYTES / MIB
        ));
    }
    let digest = serde_json::to_value(&plan).and_then(|document| plan::digest(&document));
    Ok((plan, digest.map_err(|error| error.to_string())?, text))
}

pub fn read(bytes: &[u8]) -> Answer<(Plan, Sha256)> {
    let unreadable = |error: &dyn std::fmt::Display| format!("the plan cannot be read: {error}");
    let document: Value = json::parse(bytes).map_err(|error| unreadable(&error))?;
    match document.get("profile").and_then(Value::as_str) {
        Some(PROFILE) => {}
        Some(other) => return Err(format!("the plan's format is {other:?}; this release reads {PROFILE}")),
        None => return Err("--plan is not a plan; `probate test plan` makes one from a request".into()),
    }
    let digest = plan::digest(&document).map_err(|error| unreadable(&error))?;
    Ok((serde_json::from_value(document).map_err(|error| unreadable(&error))?, digest))
}

pub fn admit(
    plan: &[u8],
    tools: Option<&[u8]>,
    approve: Sha256,
    executable: &Tool,
    judge: Sha256,
) -> Answer<(Admitted, Blobs)> {
    let (plan, digest) = read(plan)?;
    // The right digest is withheld: it is for whoever has reviewed the plan.
    if digest != approve {
        return Err(
            "--approve is not this plan's digest; review the plan again with `probate test plan`".into()
        );
    }
    if plan.executable.executable != executable.executable {
        return Err(format!("--executable is not the plan's executable, {}", plan.executable.executable));
    }
    if plan.executable.sha256 != executable.sha256 {
        return Err("--executable-sha256 is not the digest that the plan pins for its executable".into());
    }
    request::require_tools(&plan.request, tools)?;
    Ok((facts(&plan), admission(&plan, Stamp { plan: digest, judge })?))
}

/// The receipt that reserves its file, and the profile's own files.
pub fn admission(plan: &Plan, stamp: Stamp) -> Answer<Blobs> {
    let derived = derive(&plan.request, &plan.executable, Some(plan.revision))?;
    if derived.invocation != plan.invocation {
        return Err("the plan's invocation is not the one that its request gives: it was edited; \
                    make it again with `probate test plan`"
            .into());
    }
    let mut blobs = vec![receipt::reservation(plan, stamp)?];
    blobs.extend(derived.files.into_values().map(Vec::from));
    Ok(blobs)
}

pub fn facts(Plan { request, invocation, .. }: &Plan) -> Admitted {
    Admitted {
        root: request.root.clone(),
        report_dir: request.report_dir.clone(),
        tools: request.tools.clone(),
        files: invocation.files.keys().cloned().collect(),
    }
}
