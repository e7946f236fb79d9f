//! Reads a grammar such as `forms.txt`, and grows random trees from it.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::tree::{GLOBALS, Part, Tree};

type Text = &'static str;

enum Piece {
    Text(Text),
    Hole { sort: Text, binds: Vec<Text> },
    Integer(RangeInclusive<i32>),
    Repeat(RangeInclusive<i32>, Vec<Piece>),
    Own(Text),
    Any(Text),
    Innermost(Text),
    Needs(Text),
}

struct Form {
    weight: i32,
    pieces: Vec<Piece>,
    /// The kinds that must be in scope.
    needs: Vec<Text>,
    holes: i32,
}

pub struct Grammar(HashMap<Text, Vec<Form>>);

impl Grammar {
    pub fn new(text: Text) -> Self {
        let mut entries: Vec<String> = Vec::new();
        let lines = text.lines();
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with(';')) {
            match entries.last_mut() {
                Some(entry) if line.starts_with(' ') => *entry += &format!(" {}", line.trim()),
                _ => entries.push(line.into()),
            }
        }
        let (mut sorts, mut sort) = (HashMap::<_, Vec<_>>::new(), "");
        for entry in entries.into_iter().map(|entry| &*entry.leak()) {
            match entry.split_once(' ') {
                None => sort = entry.strip_suffix(':').unwrap(),
                Some((weight, template)) => {
                    let pieces = parse(template);
                    let (needs, holes) = (needs(&pieces), holes(&pieces));
                    let form = Form { weight: weight.parse().unwrap(), pieces, needs, holes };
                    sorts.entry(sort).or_default().push(form);
                }
            }
        }
        Self(sorts)
    }

    /// Programs whose variables all have different names.
    pub fn programs(&self, count: usize, runner: &mut TestRunner) -> Vec<Rc<Tree>> {
        let scope = GLOBALS.map(String::from).into();
        let mut grower = Grower { grammar: self, runner, scope, trees: 0 };
        let program = |_| {
            let size = grower.pick(4..=32);
            grower.tree("program", size)
        };
        (0..count).map(program).collect()
    }

    pub fn simplest(&self, sort: Text) -> Option<Tree> {
        let [Piece::Text(text)] = self.0[sort][0].pieces[..] else { return None };
        Some(Tree { sort, parts: vec![Part::Text(text.into())] })
    }
}

fn parse(mut template: Text) -> Vec<Piece> {
    let range = |text: &str| {
        let (least, most) = text.split_once("..")?;
        Some(least.parse().unwrap()..=most.parse().unwrap())
    };
    let mut pieces = Vec::new();
    while let Some(start) = marker(template) {
        pieces.push(Piece::Text(&template[..start]));
        let (marker, after) = template[start..].split_at(1);
        let name_ends = after.find(|each: char| !each.is_alphanumeric()).unwrap_or(after.len());
        let (inside, rest) = match marker {
            "{" => after.split_once('}').unwrap(),
            "[" => after.split_once(']').unwrap(),
            _ => after.split_at(name_ends),
        };
        pieces.push(match marker {
            "{" => range(inside).map(Piece::Integer).unwrap_or_else(|| {
                let mut words = inside.split(' ');
                Piece::Hole { sort: words.next().unwrap(), binds: words.collect() }
            }),
            "[" => {
                let (counts, repeated) = inside.split_at(inside.find(' ').unwrap());
                Piece::Repeat(range(counts).unwrap(), parse(repeated))
            }
            "$" => Piece::Own(inside),
            "@" => Piece::Any(inside),
            "^" => Piece::Innermost(inside),
            _ => Piece::Needs(inside),
        });
        template = rest;
    }
    pieces.push(Piece::Text(template));
    pieces
}

/// The `!` of `set!` is none.
fn marker(template: &str) -> Option<usize> {
    template.find(['{', '[', '$', '@', '^']).or_else(|| Some(template.find(" !")? + 1))
}

fn needs(pieces: &[Piece]) -> Vec<Text> {
    let of_piece = |piece: &Piece| match piece {
        Piece::Any(kind) | Piece::Innermost(kind) | Piece::Needs(kind) => vec![*kind],
        Piece::Repeat(_, pieces) => needs(pieces),
        _ => Vec::new(),
    };
    pieces.iter().flat_map(of_piece).collect()
}

fn holes(pieces: &[Piece]) -> i32 {
    let of_piece = |piece: &Piece| match piece {
        Piece::Hole { .. } => 1,
        Piece::Repeat(counts, pieces) => counts.end() * holes(pieces),
        _ => 0,
    };
    pieces.iter().map(of_piece).sum()
}

struct Grower<'a> {
    grammar: &'a Grammar,
    runner: &'a mut TestRunner,
    /// Outermost first.
    scope: Vec<String>,
    trees: usize,
}

impl Grower<'_> {
    fn pick(&mut self, range: RangeInclusive<i32>) -> i32 {
        range.new_tree(self.runner).unwrap().current()
    }

    fn in_scope(&self, kind: Text) -> impl Iterator<Item = &String> {
        self.scope.iter().filter(move |name| name.starts_with(kind))
    }

    /// A tree of about `size` forms.
    fn tree(&mut self, sort: Text, size: i32) -> Rc<Tree> {
        let grammar = self.grammar;
        let forms = grammar.0[sort].iter().filter(|form| {
            let fits = match form.holes {
                0 => size <= 2,
                _ => size > 1,
            };
            fits && form.needs.iter().all(|kind| self.in_scope(kind).next().is_some())
        });
        let forms: Vec<_> = forms.collect();
        let mut ticket = self.pick(1..=forms.iter().map(|form| form.weight).sum());
        let form = forms.iter().find(|form| {
            ticket -= form.weight;
            ticket <= 0
        });
        let form = form.unwrap();

        let mut cuts: Vec<_> = (1..form.holes).map(|_| self.pick(0..=size - 1)).collect();
        cuts.extend([0, size - 1]);
        cuts.sort_unstable();
        let mut sizes = cuts.windows(2).map(|pair| pair[1] - pair[0]);
        self.trees += 1;
        Rc::new(Tree { sort, parts: self.parts(&form.pieces, self.trees, &mut sizes) })
    }

    fn parts(
        &mut self,
        pieces: &[Piece],
        tree: usize,
        sizes: &mut dyn Iterator<Item = i32>,
    ) -> Vec<Part> {
        let own = |name: &Text| format!("{name}_{tree}");
        let mut parts = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => parts.push(Part::Text((*text).into())),
                Piece::Integer(range) => {
                    parts.push(Part::Text(self.pick(range.clone()).to_string()))
                }
                Piece::Own(name) => parts.push(Part::Text(own(name))),
                Piece::Needs(_) => {}
                Piece::Innermost(kind) => {
                    parts.push(Part::Variable(self.in_scope(kind).last().unwrap().clone()))
                }
                Piece::Any(kind) => {
                    let index = self.pick(1..=self.in_scope(kind).count() as i32) as usize - 1;
                    parts.push(Part::Variable(self.in_scope(kind).nth(index).unwrap().clone()));
                }
                Piece::Repeat(counts, pieces) => {
                    for _ in 0..self.pick(counts.clone()) {
                        parts.extend(self.parts(pieces, tree, sizes));
                    }
                }
                Piece::Hole { sort, binds } => {
                    let outer = self.scope.len();
                    self.scope.extend(binds.iter().map(own));
                    let child = self.tree(sort, sizes.next().unwrap());
                    parts.push(Part::Child(self.scope.split_off(outer), child));
                }
            }
        }
        parts
    }
}
