//! The patterns of `syntax-rules`, and matching.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Vocabulary;
use crate::datum::Shape;
use crate::syntax::budget::with_stack;
use crate::syntax::form::{Form, Identifier, Kind};
use crate::syntax::keyword::Keyword;
use crate::syntax::scope::Scope;
use crate::syntax::{Expander, Result};

/// Variables are numbered from left to right, which is the order in which matching captures them.
pub enum Pattern {
    Anything,
    Variable,
    Literal(Identifier),
    Atom(Shape),
    List(Box<Elements>),
    Vector(Box<Elements>),
}

/// `before ... repeated <ellipsis> after ... . tail`
#[derive(Default)]
pub struct Elements {
    before: Vec<Pattern>,
    /// With the number of variables in it.
    repeated: Option<(Pattern, usize)>,
    after: Vec<Pattern>,
    tail: Option<Pattern>,
}

pub struct PatternVariable {
    pub number: usize,
    /// The serial numbers of the ellipses that it lies under, outermost first.
    pub ellipses: Vec<usize>,
}

pub type Variables = FxHashMap<Identifier, PatternVariable>;

/// What a variable matched.
#[derive(Clone)]
pub enum Capture {
    One(Form),
    /// Some elements of a list. The common `x ...` matches in constant time.
    Run(Form, Range<usize>),
    Many(Rc<[Capture]>),
}

impl Capture {
    pub fn repetitions(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Run(_, range) => range.len(),
            Self::Many(captures) => captures.len(),
        }
    }

    pub fn repetition(&self, index: usize) -> Self {
        match self {
            Self::One(_) => self.clone(),
            Self::Run(list, range) => Self::One(list.parts().0[range.start + index].clone()),
            Self::Many(captures) => captures[index].clone(),
        }
    }
}

impl Pattern {
    /// Compiles the whole pattern of a rule, whose first element is ignored.
    pub fn compile(
        form: &Form,
        vocabulary: &Vocabulary,
        expander: &mut Expander,
    ) -> Result<(Self, Variables)> {
        let ([_, items @ ..], tail) = form.parts() else {
            return Err(form.expected("a pattern (_ ...)"));
        };
        let variables = Variables::default();
        let mut compiler = Compiler { vocabulary, variables, around: Vec::new(), ellipses: 0 };
        let mut elements = compiler.elements(items, tail, expander)?;
        elements.before.insert(0, Self::Anything);
        Ok((Self::List(elements), compiler.variables))
    }

    /// `scope` is that of the macro's definition.
    pub fn captures(
        &self,
        form: &Form,
        scope: Scope,
        expander: &mut Expander,
    ) -> Result<Option<Vec<Capture>>> {
        let mut matcher = Matcher { expander, scope, captures: Vec::new() };
        Ok(matcher.matches(self, form)?.then_some(matcher.captures))
    }
}

struct Compiler<'a> {
    vocabulary: &'a Vocabulary,
    variables: Variables,
    /// The ellipses over the part being compiled.
    around: Vec<usize>,
    ellipses: usize,
}

impl Compiler<'_> {
    fn pattern(&mut self, form: &Form, expander: &mut Expander) -> Result<Pattern> {
        expander.nested(1, form.span(), |expander| {
            Ok(match form.kind() {
                Kind::Identifier(identifier) => self.identifier(identifier, form, expander)?,
                Kind::List(items) => Pattern::List(self.elements(items, None, expander)?),
                Kind::Dotted(items, tail) => {
                    Pattern::List(self.elements(items, Some(tail), expander)?)
                }
                Kind::Vector(items) => Pattern::Vector(self.elements(items, None, expander)?),
                Kind::Atom(shape) => Pattern::Atom(shape.clone()),
            })
        })
    }

    fn identifier(
        &mut self,
        name: &Identifier,
        form: &Form,
        expander: &Expander,
    ) -> Result<Pattern> {
        if self.vocabulary.is_literal(form) {
            return Ok(Pattern::Literal(name.clone()));
        }
        if self.vocabulary.is_ellipsis(form, expander) {
            return Err(form.error("an ellipsis must follow a pattern"));
        }
        if expander.is_auxiliary(form, Keyword::Underscore) {
            return Ok(Pattern::Anything);
        }
        let variable =
            PatternVariable { number: self.variables.len(), ellipses: self.around.clone() };
        match self.variables.insert(name.clone(), variable) {
            None => Ok(Pattern::Variable),
            Some(_) => Err(form.error(format!("`{}` appears twice in this pattern", name.name()))),
        }
    }

    fn elements(
        &mut self,
        items: &[Form],
        tail: Option<&Form>,
        expander: &mut Expander,
    ) -> Result<Box<Elements>> {
        let mut elements = Box::<Elements>::default();
        let mut items = items.iter().peekable();
        while let Some(item) = items.next() {
            let ellipsis = items.next_if(|next| self.vocabulary.is_ellipsis(next, expander));
            match (ellipsis, &elements.repeated) {
                (None, None) => elements.before.push(self.pattern(item, expander)?),
                (None, Some(_)) => elements.after.push(self.pattern(item, expander)?),
                (Some(_), None) => {
                    let earlier = self.variables.len();
                    self.ellipses += 1;
                    self.around.push(self.ellipses);
                    let pattern = self.pattern(item, expander)?;
                    self.around.pop();
                    elements.repeated = Some((pattern, self.variables.len() - earlier));
                }
                (Some(second), Some(_)) => {
                    return Err(second.error("a list in a pattern can have only one ellipsis"));
                }
            }
        }
        elements.tail = tail.map(|tail| self.pattern(tail, expander)).transpose()?;
        Ok(elements)
    }
}

struct Matcher<'a> {
    expander: &'a mut Expander,
    scope: Scope,
    captures: Vec<Capture>,
}

impl Matcher<'_> {
    fn matches(&mut self, pattern: &Pattern, form: &Form) -> Result<bool> {
        self.expander.budget.spend(1, form.span())?;
        Ok(match (pattern, form.kind()) {
            (Pattern::Anything, _) => true,
            (Pattern::Variable, _) => {
                self.captures.push(Capture::One(form.clone()));
                true
            }
            (Pattern::Literal(literal), Kind::Identifier(identifier)) => {
                let wanted = self.expander.resolve_in(literal, self.scope)?;
                wanted == self.expander.resolve(identifier)?
                    && (wanted.is_some() || literal.name() == identifier.name())
            }
            (Pattern::Atom(wanted), Kind::Atom(found)) => same_atom(wanted, found),
            (Pattern::List(elements), _) => with_stack(|| self.elements(elements, form))?,
            (Pattern::Vector(elements), Kind::Vector(items)) => {
                let list = Form::join(items.clone(), None, form.span());
                with_stack(|| self.elements(elements, &list))?
            }
            _ => false,
        })
    }

    fn each(&mut self, patterns: &[Pattern], forms: &[Form]) -> Result<bool> {
        for (pattern, form) in patterns.iter().zip(forms) {
            if !self.matches(pattern, form)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn elements(&mut self, elements: &Elements, form: &Form) -> Result<bool> {
        let Elements { before, repeated, after, tail } = elements;
        let (items, end) = form.parts();
        let Some(spare) = items.len().checked_sub(before.len() + after.len()) else {
            return Ok(false);
        };
        let middle = before.len()..before.len() + spare;
        let left_over = if repeated.is_some() { &[] } else { &items[middle.clone()] };
        if tail.is_none() && (end.is_some() || !left_over.is_empty())
            || !self.each(before, items)?
        {
            return Ok(false);
        }
        if let Some((pattern, variables)) = repeated
            && !(self.repeat(pattern, *variables, form, middle.clone())?
                && self.each(after, &items[middle.end..])?)
        {
            return Ok(false);
        }
        let Some(tail) = tail else { return Ok(true) };
        self.expander.budget.spend(left_over.len(), form.span())?;
        self.matches(tail, &Form::join(left_over.to_vec(), end.cloned(), form.span()))
    }

    fn repeat(
        &mut self,
        pattern: &Pattern,
        variables: usize,
        list: &Form,
        range: Range<usize>,
    ) -> Result<bool> {
        if let Pattern::Variable = pattern {
            self.captures.push(Capture::Run(list.clone(), range));
            return Ok(true);
        }
        let start = self.captures.len();
        for item in &list.parts().0[range] {
            if !self.matches(pattern, item)? {
                return Ok(false);
            }
        }
        // The captures lie in one row for each repetition, and each variable takes a column.
        let rows = self.captures.split_off(start);
        let column = |first| rows.iter().skip(first).step_by(variables).cloned().collect();
        self.captures.extend((0..variables).map(column).map(Capture::Many));
        Ok(true)
    }
}

fn same_atom(left: &Shape, right: &Shape) -> bool {
    match (left, right) {
        (Shape::Boolean(left), Shape::Boolean(right)) => left == right,
        (Shape::Number(left), Shape::Number(right)) => left.eqv(right),
        (Shape::Character(left), Shape::Character(right)) => left == right,
        (Shape::String(left), Shape::String(right)) => left == right,
        (Shape::Bytevector(left), Shape::Bytevector(right)) => left == right,
        _ => false,
    }
}
