//! One call, made with many inputs. Like any request it holds no expectation, and like any answer it is a claim.

use serde::{Deserialize, Serialize};

use super::{Call, Object, Observation, Value};

/// The names by which traced source reports: `BRANCH(number, value)` and `OPERAND(number, value)` each give `value`.
/// The operands `2n` and `2n + 1` are compared with each other.
pub const BRANCH: &str = "__probate_branch__";
pub const OPERAND: &str = "__probate_operand__";

/// Every [`Replies::signs`] is below this.
pub const SIGNS: u32 = 1 << 18;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub call: Call,
    /// The step whose arguments vary: one of `given`, or else the call itself.
    pub step: usize,
    /// Which of them: the positional ones are counted first, and then the named ones.
    pub places: Vec<usize>,
    /// Each has a value for every place.
    pub inputs: Vec<Vec<Value>>,
    /// How many calls to make, going round and round the inputs.
    pub calls: usize,
    /// Whether to describe a result, and not only to say whether it is truthy.
    pub describes: bool,
    pub reports_operands: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replies {
    /// For each call, its place in `replies` and in `paths`.
    pub calls: Vec<(u32, u32)>,
    pub replies: Vec<Reply>,
    /// The branches that a call took, each once: `2n` where branch `n` was false, and `2n + 1` where it was true.
    /// They are in order of number, and then the one that was taken last follows again.
    pub paths: Vec<Vec<u32>>,
    /// A call, and a sign of progress that this instance had not seen: a loop that ran more often, or operands
    /// that came closer.
    pub signs: Vec<(u32, u32)>,
    /// A call, and two things that it compared.
    pub operands: Vec<(u32, Value, Value)>,
    /// What ran, and what was lacking, in all the calls together.
    pub overall: Observation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Returned(Value),
    Raised {
        exception: Object,
        /// The last file and line of the bundle that it passed through.
        place: Option<(String, u32)>,
        /// The `given` step that raised it, in which case the call never began.
        given: Option<usize>,
    },
    /// It needed what the subject lacks, or gave what cannot be described.
    Unobserved,
}
