//! Rewrites a module so that its functions report their branches and what they compare. Text is only inserted, and
//! every line stays where it was.

use ruff_python_ast::{
    Comprehension, ExceptHandler, Expr, ExprCall, ExprCompare, MatchCase, Number, Pattern, Stmt, UnaryOp,
    visitor::{self, Visitor},
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::{module::Module, text};

/// Their receiver is compared with their first argument.
const COMPARING_METHODS: [&str; 12] = [
    "count",
    "endswith",
    "find",
    "get",
    "index",
    "issubset",
    "issuperset",
    "partition",
    "removeprefix",
    "removesuffix",
    "rfind",
    "startswith",
];

/// Of one `match`, that are reported as comparisons.
const MAX_CASES: usize = 24;

pub struct Branch {
    pub range: TextRange,
    /// Where the enclosing `def` begins, or the `lambda` if there is none.
    pub function: TextSize,
    /// What a block is. A condition has no such word, and can be false as well as true.
    pub block: Option<&'static str>,
}

/// Numbers branches and comparisons across several modules.
pub struct Tracer {
    /// Both take a number and a value, and give the value.
    branch_hook: &'static str,
    operand_hook: &'static str,
    pub branches: Vec<Branch>,
    comparisons: usize,
    function: Option<TextSize>,
    insertions: Vec<(TextSize, String)>,
}

impl Tracer {
    pub fn new(branch_hook: &'static str, operand_hook: &'static str) -> Self {
        let (branches, insertions) = Default::default();
        Self { branch_hook, operand_hook, branches, comparisons: 0, function: None, insertions }
    }

    /// `body` is the module's tree. The text is UTF-8, whatever its coding line said.
    pub fn trace(&mut self, module: &Module, body: &[Stmt]) -> String {
        self.visit_body(body);
        // They were made in the order in which they nest.
        self.insertions.sort_by_key(|(at, _)| *at);
        let (mut traced, mut copied) = (String::new(), 0);
        for (at, inserted) in self.insertions.drain(..) {
            traced.extend([&module.text[copied..at.into()], &inserted]);
            copied = at.into();
        }
        text::without_coding_line(traced + &module.text[copied..])
    }

    fn number(&mut self, range: TextRange, block: Option<&'static str>) -> Option<usize> {
        self.branches.push(Branch { range, function: self.function?, block });
        Some(self.branches.len() - 1)
    }

    fn open(&mut self, hook: &str, number: usize, expression: &Expr) {
        self.insertions.push((expression.start(), format!("({hook}({number},(")));
    }

    fn close(&mut self, expression: &Expr) {
        self.insertions.push((expression.end(), ")))".into()));
    }

    fn condition(&mut self, test: &Expr) {
        match test {
            Expr::BoolOp(it) => it.values.iter().for_each(|value| self.condition(value)),
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => self.condition(&it.operand),
            _ if test.is_literal_expr() => {}
            _ => {
                let Some(number) = self.number(test.range(), None) else { return self.within(test) };
                self.open(self.branch_hook, number, test);
                self.within(test);
                self.close(test);
            }
        }
    }

    /// Each is compared with the next.
    fn operands(&mut self, operands: &[&Expr]) {
        let first = 2 * self.comparisons;
        self.comparisons += operands.len() - 1;
        for (index, operand) in operands.iter().enumerate() {
            let as_left = (index + 1 < operands.len()).then_some(first + 2 * index);
            let as_right = (index > 0).then(|| first + 2 * index - 1);
            let numbers: Vec<usize> = as_left.into_iter().chain(as_right).collect();
            numbers.iter().for_each(|&number| self.open(self.operand_hook, number, operand));
            self.visit_expr(operand);
            numbers.iter().for_each(|_| self.close(operand));
        }
    }

    fn within(&mut self, expression: &Expr) {
        match expression {
            Expr::Lambda(it) => {
                let outer = self.function.replace(self.function.unwrap_or(it.start()));
                self.visit_expr(&it.body);
                self.function = outer;
            }
            Expr::FString(_) | Expr::TString(_) => {}
            _ if self.function.is_none() => visitor::walk_expr(self, expression),
            Expr::If(it) => {
                self.visit_expr(&it.body);
                self.condition(&it.test);
                self.visit_expr(&it.orelse);
            }
            Expr::Compare(ExprCompare { left, comparators, .. })
                if !comparators.iter().all(Expr::is_none_literal_expr) =>
            {
                self.operands(&[&**left].into_iter().chain(comparators).collect::<Vec<_>>());
            }
            Expr::Subscript(it)
                if it.ctx.is_load()
                    && (is_a_table(&it.value) && is_a_value(&it.slice)
                        || it.slice.is_string_literal_expr()) =>
            {
                self.operands(&[&it.value, &it.slice]);
            }
            Expr::Call(call) if let Some((pair, rest)) = compared_by(call) => {
                self.operands(&pair);
                rest.iter().for_each(|argument| self.visit_expr(argument));
                call.arguments.keywords.iter().for_each(|keyword| self.visit_keyword(keyword));
            }
            _ => visitor::walk_expr(self, expression),
        }
    }

    /// A statement of its own would need a line of its own before `if` or `for`, so it joins their first expression.
    fn block(&mut self, range: TextRange, what: &'static str, body: &[Stmt]) {
        let is_inert = |it: &&Stmt| match it {
            Stmt::Expr(it) => it.value.is_literal_expr(),
            _ => matches!(it, Stmt::FunctionDef(_) | Stmt::ClassDef(_)),
        };
        let Some(first) = body.iter().find(|it| !is_inert(it)) else { return };
        let head = match first {
            Stmt::Try(it) => return self.block(range, what, &it.body),
            Stmt::If(it) => Some(&*it.test),
            Stmt::While(it) => Some(&*it.test),
            Stmt::For(it) => Some(&*it.iter),
            Stmt::Match(it) => Some(&*it.subject),
            Stmt::With(it) => it.items.first().map(|item| &item.context_expr),
            _ => None,
        };
        let Some(number) = self.number(range, Some(what)) else { return };
        let mark = format!("{}({number},True)", self.branch_hook);
        match head {
            // All that is inserted later lies within, and every closing bracket is like any other.
            Some(head) => {
                self.insertions.extend([(head.start(), format!("({mark}and(")), (head.end(), "))".into())])
            }
            None => self.insertions.push((first.start(), mark + ";")),
        }
    }
}

fn alternatives(pattern: &Pattern) -> &[Pattern] {
    pattern.as_match_or().map_or(std::slice::from_ref(pattern), |it| &it.patterns)
}

/// The source of a plain text, a whole number or a list that the pattern matches.
fn sample(pattern: &Pattern) -> Option<String> {
    match pattern {
        Pattern::MatchValue(it) => match &*it.value {
            Expr::StringLiteral(it) if it.value.chars().all(|c| matches!(c, ' '..='~')) => {
                Some(format!("{:?}", it.value.to_str()))
            }
            Expr::NumberLiteral(it) if let Number::Int(number) = &it.value => Some(number.to_string()),
            _ => None,
        },
        Pattern::MatchSequence(it) => {
            let items = it.patterns.iter().map(|it| sample(&alternatives(it)[0]).unwrap_or("'a'".into()));
            Some(format!("[{}]", items.collect::<Vec<_>>().join(",")))
        }
        _ => None,
    }
}

fn is_a_table(value: &Expr) -> bool {
    value.as_name_expr().is_some_and(|name| !name.id.contains(char::is_lowercase))
}

fn is_a_value(argument: &Expr) -> bool {
    !matches!(argument, Expr::Slice(_) | Expr::Tuple(_) | Expr::Starred(_) | Expr::Generator(_))
}

/// The two things that a call compares, and its other arguments.
fn compared_by(call: &ExprCall) -> Option<([&Expr; 2], &[Expr])> {
    let method = call.func.as_attribute_expr()?;
    let (pair, rest) = match (method.attr.as_str(), &*call.arguments.args) {
        ("compare_digest", [left, right, rest @ ..]) if is_a_value(left) => ([left, right], rest),
        (name, [first, rest @ ..]) if COMPARING_METHODS.contains(&name) => ([&*method.value, first], rest),
        _ => return None,
    };
    (is_a_value(pair[1]) || pair[1].is_tuple_expr()).then_some((pair, rest))
}

impl<'a> Visitor<'a> for Tracer {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(it) => {
                let outer = self.function.replace(statement.start());
                self.block(it.name.range, "function", &it.body);
                self.visit_body(&it.body);
                self.function = outer;
            }
            Stmt::If(it) => {
                self.condition(&it.test);
                self.visit_body(&it.body);
                for clause in &it.elif_else_clauses {
                    clause.test.iter().for_each(|test| self.condition(test));
                    self.visit_body(&clause.body);
                }
            }
            Stmt::While(it) => {
                self.condition(&it.test);
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
            }
            Stmt::For(it) => {
                self.block(TextRange::new(it.start(), it.iter.end()), "loop", &it.body);
                visitor::walk_stmt(self, statement);
            }
            Stmt::Match(it) if self.function.is_some() => {
                let samples = it.cases.iter().flat_map(|case| alternatives(&case.pattern)).filter_map(sample);
                let samples: Vec<String> = samples.take(MAX_CASES).collect();
                for sample in &samples {
                    let (hook, number) = (self.operand_hook, 2 * self.comparisons);
                    self.comparisons += 1;
                    self.insertions.push((it.subject.start(), format!("({hook}({number},{sample})and()or")));
                    self.open(hook, number + 1, &it.subject);
                }
                visitor::walk_stmt(self, statement);
                self.insertions.push((it.subject.end(), "))))".repeat(samples.len())));
            }
            Stmt::Assert(it) => self.condition(&it.test),
            Stmt::TypeAlias(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::BoolOp(_) | Expr::Compare(_) => self.condition(expression),
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => self.condition(expression),
            _ => self.within(expression),
        }
    }

    fn visit_comprehension(&mut self, clause: &'a Comprehension) {
        self.visit_expr(&clause.iter);
        clause.ifs.iter().for_each(|test| self.condition(test));
    }

    fn visit_except_handler(&mut self, ExceptHandler::ExceptHandler(handler): &'a ExceptHandler) {
        let end = handler.type_.as_ref().map_or(handler.start() + TextSize::of("except"), |it| it.end());
        self.block(TextRange::new(handler.start(), end), "handler", &handler.body);
        self.visit_body(&handler.body);
    }

    fn visit_match_case(&mut self, case: &'a MatchCase) {
        case.guard.iter().for_each(|guard| self.condition(guard));
        self.block(TextRange::new(case.start(), case.pattern.end()), "case", &case.body);
        self.visit_body(&case.body);
    }

    // Annotations may be read back as text, and a pattern has no room for a call.
    fn visit_annotation(&mut self, _: &'a Expr) {}
    fn visit_pattern(&mut self, _: &'a Pattern) {}
}

#[cfg(test)]
mod tests {
    use super::Tracer;
    use crate::module::Module;

    fn traced(source: &str) -> (String, usize) {
        let (module, mut tracer) = (Module::parse(source.as_bytes()).unwrap(), Tracer::new("B", "O"));
        let text = tracer.trace(&module, &module.tree().body);
        assert!(
            Module::parse(text.as_bytes()).is_ok() && text.lines().count() == source.lines().count(),
            "{text}"
        );
        (text, tracer.branches.len())
    }

    #[test]
    fn a_comparison_reports_its_operands_and_its_outcome() {
        let (text, _) = traced("x = 1 < 2\ndef f(s):\n 'doc'\n return s == 'a'\n");
        assert_eq!(
            text,
            "x = 1 < 2\ndef f(s):\n 'doc'\n B(0,True);return (B(1,((O(0,(s))) == (O(1,('a'))))))\n"
        );
    }

    #[test]
    fn awkward_syntax_still_parses_on_its_own_lines() {
        let source = "async def f(a, *b):\n if(n:=len(a))>1<n or not(yield):pass\n a and b\n for x in *a, 2:\n  \
            with (a as c, b):\n   try: assert\"a\"in a, f'{a==1=}'\n   except: raise\n  T[a:], T[a], a.count(x for x in b if x)\n \
            match a, b:\n  case 1 if a.get(*b):\n   while a.startswith(('a',\n'b')): await (lambda: 1 if a else 2)()\n";
        assert_eq!(traced(source).1, 13);
    }
}
