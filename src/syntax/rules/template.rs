//! The templates of `syntax-rules`, and filling them in.
//!
//! A variable may lie under more ellipses than in its pattern. The innermost ones then step
//! through it, unless a deeper variable beside it came from the same repetition of the pattern:
//! after `((a b ...) ...)`, the template `(((a b) ...) ...)` pairs each `b` with its own `a`.

use std::mem;

use rustc_hash::FxHashMap;

use super::pattern::{Capture, Variables};
use super::{Macro, Vocabulary};
use crate::datum::Span;
use crate::syntax::budget::{Budget, Cost, with_stack};
use crate::syntax::form::{Form, Identifier, Kind};
use crate::syntax::{Expander, Result};

pub struct Template {
    root: Piece,
    /// For each occurrence of a pattern variable in the template, the number of that variable.
    occurrences: Vec<usize>,
    /// The other identifiers, each once.
    introduced: Vec<Identifier>,
    /// For each of them, how often it stands elsewhere than at the start of a list.
    as_operand: Vec<usize>,
}

enum Piece {
    Occurrence(usize),
    Introduced(usize, Span),
    Atom(Form),
    List(Vec<Element>, Option<Box<Piece>>, Span),
    Vector(Vec<Element>, Span),
}

struct Element {
    piece: Piece,
    /// For each ellipsis after it, outermost first, the occurrences that it steps through.
    ellipses: Vec<Vec<usize>>,
}

impl Template {
    pub fn compile(
        form: &Form,
        variables: &Variables,
        vocabulary: &Vocabulary,
        expander: &mut Expander,
    ) -> Result<Self> {
        let (occurrences, introduced, indices, as_operand) = Default::default();
        let mut compiler =
            Compiler { variables, vocabulary, occurrences, introduced, indices, as_operand };
        let root = compiler.piece(form, false, expander)?;
        let Compiler { occurrences, introduced, as_operand, .. } = compiler;
        if let Some(Occurrence { form, .. }) = occurrences.iter().find(|each| !each.owed.is_empty())
        {
            let name = form.sketch(0);
            return Err(form.error(format!("`{name}` needs as many ellipses as in its pattern")));
        }
        let occurrences = occurrences.iter().map(|each| each.variable).collect();
        Ok(Self { root, occurrences, introduced, as_operand })
    }

    pub fn mentions(&self) -> impl Iterator<Item = (&Identifier, bool)> {
        self.introduced.iter().zip(self.as_operand.iter().map(|&count| count == 0))
    }

    /// The expansion of `form`, a use of `transformer`.
    pub fn instantiate(
        &self,
        captures: &[Capture],
        transformer: &Macro,
        form: &Form,
        budget: &mut Budget,
    ) -> Result<Form> {
        // Looking an identifier up takes a step for each time that it was renamed.
        let layers: usize = self.introduced.iter().map(Identifier::layers).sum();
        budget.spend(layers * Cost::NODE + self.occurrences.len(), form.span())?;
        let rename = |name: &Identifier| name.rename(transformer.scope, transformer.builtin);
        let renamed = self.introduced.iter().map(rename).collect();
        let values = self.occurrences.iter().map(|&variable| captures[variable].clone()).collect();
        Filler { values, renamed, form, builtin: transformer.builtin, budget }.piece(&self.root)
    }
}

struct Occurrence<'a> {
    form: Form,
    variable: usize,
    /// The ellipses over this variable in the pattern that no ellipsis of the template has been
    /// matched with yet.
    owed: &'a [usize],
}

struct Compiler<'a> {
    variables: &'a Variables,
    vocabulary: &'a Vocabulary,
    occurrences: Vec<Occurrence<'a>>,
    introduced: Vec<Identifier>,
    indices: FxHashMap<Identifier, usize>,
    as_operand: Vec<usize>,
}

impl Compiler<'_> {
    /// `escaped` holds inside `(... template)`, where an ellipsis is an ordinary identifier.
    fn piece(&mut self, form: &Form, escaped: bool, expander: &mut Expander) -> Result<Piece> {
        expander.nested(1, form.span(), |expander| {
            let is_ellipsis = |form| !escaped && self.vocabulary.is_ellipsis(form, expander);
            let span = form.span().clone();
            Ok(match (form.kind(), form.parts()) {
                _ if is_ellipsis(form) => {
                    return Err(form.error("an ellipsis must follow a template"));
                }
                (Kind::Identifier(identifier), _) => self.identifier(identifier, form),
                (Kind::Atom(_), _) => Piece::Atom(form.clone()),
                (Kind::Vector(items), _) => {
                    Piece::Vector(self.elements(items, escaped, expander)?, span)
                }
                (_, ([first, inner], None)) if is_ellipsis(first) => {
                    self.piece(inner, true, expander)?
                }
                (_, (items, tail)) => {
                    let elements = self.elements(items, escaped, expander)?;
                    if let Some(Piece::Introduced(head, _)) = elements.first().map(|it| &it.piece) {
                        self.as_operand[*head] -= 1;
                    }
                    let tail = tail.map(|tail| self.piece(tail, escaped, expander)).transpose()?;
                    Piece::List(elements, tail.map(Box::new), span)
                }
            })
        })
    }

    fn identifier(&mut self, identifier: &Identifier, form: &Form) -> Piece {
        if let Some(variable) = self.variables.get(identifier) {
            let (variable, owed) = (variable.number, &variable.ellipses[..]);
            self.occurrences.push(Occurrence { form: form.clone(), variable, owed });
            return Piece::Occurrence(self.occurrences.len() - 1);
        }
        let index = self.indices.entry(identifier.clone()).or_insert_with(|| {
            self.introduced.push(identifier.clone());
            self.as_operand.push(0);
            self.introduced.len() - 1
        });
        self.as_operand[*index] += 1;
        Piece::Introduced(*index, form.span().clone())
    }

    fn elements(
        &mut self,
        items: &[Form],
        escaped: bool,
        expander: &mut Expander,
    ) -> Result<Vec<Element>> {
        let mut elements = Vec::new();
        let mut items = items.iter().peekable();
        while let Some(item) = items.next() {
            let first = self.occurrences.len();
            let piece = self.piece(item, escaped, expander)?;
            let mut ellipses = Vec::new();
            while let Some(ellipsis) =
                items.next_if(|next| !escaped && self.vocabulary.is_ellipsis(next, expander))
            {
                let stepped = self.answer_ellipsis(first);
                if stepped.is_empty() {
                    return Err(ellipsis.error("this ellipsis has no pattern variable to repeat"));
                }
                ellipses.insert(0, stepped);
            }
            elements.push(Element { piece, ellipses });
        }
        Ok(elements)
    }

    /// Chooses the occurrences, from `first` on, that an ellipsis after them steps through.
    fn answer_ellipsis(&mut self, first: usize) -> Vec<usize> {
        let under = &self.occurrences[first..];
        let mut waiting: Vec<usize> = under
            .iter()
            .filter_map(|each| each.owed.split_last())
            .flat_map(|(_, outer)| outer)
            .copied()
            .collect();
        waiting.sort_unstable();
        let mut stepped = Vec::new();
        for (index, occurrence) in self.occurrences.iter_mut().enumerate().skip(first) {
            if let Some((innermost, outer)) = occurrence.owed.split_last()
                && waiting.binary_search(innermost).is_err()
            {
                occurrence.owed = outer;
                stepped.push(index);
            }
        }
        stepped
    }
}

struct Filler<'a> {
    /// What each occurrence stands for in the current repetition.
    values: Vec<Capture>,
    renamed: Vec<Identifier>,
    form: &'a Form,
    builtin: bool,
    budget: &'a mut Budget,
}

impl<'a> Filler<'a> {
    /// Errors and backtraces should point at the user's code, never into a built-in macro.
    fn span(&self, written: &'a Span) -> &'a Span {
        if self.builtin { self.form.span() } else { written }
    }

    fn piece(&mut self, piece: &'a Piece) -> Result<Form> {
        self.budget.spend(Cost::NODE, self.form.span())?;
        Ok(match piece {
            Piece::Occurrence(index) => match &self.values[*index] {
                Capture::One(form) => form.clone(),
                _ => unreachable!("`compile` gave every occurrence enough ellipses"),
            },
            Piece::Introduced(index, span) => {
                Form::new(Kind::Identifier(self.renamed[*index].clone()), self.span(span))
            }
            Piece::Atom(atom) if self.builtin => Form::new(atom.kind().clone(), self.form.span()),
            Piece::Atom(atom) => atom.clone(),
            Piece::List(elements, tail, span) => {
                let items = self.elements(elements)?;
                let tail = tail.as_ref().map(|tail| self.piece(tail)).transpose()?;
                let appended = tail.as_ref().map_or(0, |tail| tail.parts().0.len());
                self.budget.spend(appended, self.form.span())?;
                Form::join(items, tail, self.span(span))
            }
            Piece::Vector(elements, span) => {
                Form::new(Kind::Vector(self.elements(elements)?), self.span(span))
            }
        })
    }

    fn elements(&mut self, elements: &'a [Element]) -> Result<Vec<Form>> {
        let mut items = Vec::with_capacity(elements.len());
        for Element { piece, ellipses } in elements {
            with_stack(|| self.repeat(piece, ellipses, &mut items))?;
        }
        Ok(items)
    }

    fn repeat(
        &mut self,
        piece: &'a Piece,
        ellipses: &[Vec<usize>],
        items: &mut Vec<Form>,
    ) -> Result<()> {
        let [stepped, inner @ ..] = ellipses else {
            items.push(self.piece(piece)?);
            return Ok(());
        };
        let count = self.values[stepped[0]].repetitions();
        self.budget.spend(count, self.form.span())?;
        if let Piece::Occurrence(index) = piece
            && let Capture::Run(list, range) = &self.values[*index]
        {
            items.extend_from_slice(&list.parts().0[range.clone()]);
            return Ok(());
        }
        let mut wholes: Vec<Capture> = stepped.iter().map(|&at| self.values[at].clone()).collect();
        if let Some(other) = wholes.iter().map(Capture::repetitions).find(|&other| other != count) {
            let message = format!("this macro pairs up lists of lengths {count} and {other}");
            return Err(self.form.error(message));
        }
        for repetition in 0..count {
            for (&at, whole) in stepped.iter().zip(&wholes) {
                self.values[at] = whole.repetition(repetition);
            }
            self.repeat(piece, inner, items)?;
        }
        for (&at, whole) in stepped.iter().zip(&mut wholes) {
            mem::swap(&mut self.values[at], whole);
        }
        Ok(())
    }
}
