//! A suite's set-up: steps that run once, after the import, so that every probe starts from what they leave.

use probate_protocol::{
    bundle::Mount,
    subject::{Arguments, Origin, Step, Target, Value},
};

use super::{
    format,
    mistake::Mistake,
    probe::given_step,
    values::{Context, LAUNCH},
};

#[derive(Clone, Default)]
pub struct SetUp {
    /// The suite's, and then one that keeps their results. None if the suite has none.
    pub steps: Vec<Step>,
    pub mounts: Vec<Mount>,
}

impl SetUp {
    /// Those by which a probe can refer to the results.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let kept = self.steps.last().into_iter().flat_map(|it| &it.arguments);
        kept.flat_map(|it| &it.named).map(|(name, _)| name.as_str())
    }

    pub(super) fn read(suite: &format::Suite) -> Result<Self, Mistake> {
        let mut context = Context::new([&suite.values, &suite.values]);
        // A probe's own trees would hide these.
        context.tree_folder = "setup";
        let (mut steps, mut named) = (Vec::new(), Vec::new());
        for (index, written) in suite.setup.iter().enumerate() {
            let at = |why: String| Mistake::at(written.span(), format!("set-up step {}: {why}", index + 1));
            steps.push(given_step(written.get_ref(), suite.module.get_ref(), &mut context).map_err(at)?);
            if context.needs_state {
                return Err(at(
                    "what it read of `$state` would reach every probe; ask for that in a probe".into()
                ));
            }
            if let Some(name) = &written.get_ref().name {
                named.retain(|(earlier, _)| earlier != name);
                let result = Target { origin: Origin::Given(index), path: Vec::new() };
                named.push((name.clone(), Value::Reference(result)));
            }
        }
        let target = Target { origin: Origin::Module(LAUNCH.into()), path: vec!["keep".into()] };
        let keep = Step { target, arguments: Some(Arguments { positional: Vec::new(), named }) };
        steps.extend((!steps.is_empty()).then_some(keep));
        Ok(Self { steps, mounts: context.mounts })
    }
}
