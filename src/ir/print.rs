//! Prints the tree language as Scheme. `Fix` reads as `letrec`.
//!
//! A name gets a suffix, as in `x.1`, only if it would otherwise capture a reference to something
//! else. That is known only after its scope has been walked, so the tree is walked twice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Clause, ClauseKind, Constant, Expr, Global, HandlerClause, Item, Lambda, Variable};
use crate::datum::{self, Datum, Number, Shape, Source, Span, Symbol};

/// Each item on lines of its own.
pub fn print(items: &[Item]) -> String {
    print_in(items, false)
}

/// The same, with `cond`, `and`, `when`, `unless` and named `let` wherever they fit.
pub fn print_idiomatically(items: &[Item]) -> String {
    print_in(items, true)
}

fn print_in(items: &[Item], idiomatic: bool) -> String {
    let span = Span { source: Source::new("", ""), start: 0, end: 0 };
    let mut printer = Printer { span, names: Names::default(), idiomatic };
    items.iter().for_each(|item| drop(printer.item(item)));
    printer.names.choose_suffixes();
    items.iter().map(|item| datum::pretty(&printer.item(item)) + "\n").collect()
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Named {
    Local(Variable),
    Global(Global),
    /// A keyword or a primitive, which always keeps its name.
    Word(Symbol),
}

impl Named {
    fn name(&self) -> &Symbol {
        match self {
            Self::Local(variable) => variable.name(),
            Self::Global(global) => global.name(),
            Self::Word(word) => word,
        }
    }
}

#[derive(Default)]
struct Names {
    /// For each name, the variables in scope that are not known to clash, outermost first.
    in_scope: FxHashMap<Symbol, Vec<Variable>>,
    /// What each name means at top level.
    owners: FxHashMap<Symbol, Named>,
    /// Each with its place in the order of finding.
    clashing: FxHashMap<Named, usize>,
    suffixed: FxHashMap<Named, Symbol>,
}

impl Names {
    /// Notes a use of `named`, and gives its name.
    fn mention(&mut self, named: Named) -> Symbol {
        let name = named.name().clone();
        if self.clashing.contains_key(&named) {
            return self.suffixed.get(&named).cloned().unwrap_or(name);
        }
        if !matches!(named, Named::Local(_)) {
            let owner = self.owners.entry(name.clone()).or_insert_with(|| named.clone());
            match named {
                _ if *owner == named => {}
                Named::Word(_) => {
                    let global = std::mem::replace(owner, named.clone());
                    self.clash(global);
                }
                _ => {
                    self.clash(named);
                    return name;
                }
            }
        }
        let captures = |inner: &mut Variable| !matches!(&named, Named::Local(own) if own == inner);
        while let Some(inner) = self.in_scope.entry(name.clone()).or_default().pop_if(captures) {
            self.clash(Named::Local(inner));
        }
        name
    }

    fn clash(&mut self, named: Named) {
        let count = self.clashing.len();
        self.clashing.entry(named).or_insert(count);
    }

    fn enter(&mut self, variable: &Variable) {
        let stack = self.in_scope.entry(variable.name().clone()).or_default();
        if !self.clashing.contains_key(&Named::Local(variable.clone())) {
            stack.push(variable.clone());
        }
    }

    fn leave(&mut self, variable: &Variable) {
        self.in_scope.entry(variable.name().clone()).or_default().pop_if(|top| top == variable);
    }

    fn choose_suffixes(&mut self) {
        let mut taken: FxHashSet<Symbol> = self.in_scope.keys().cloned().collect();
        let mut last_suffixes = FxHashMap::<&Symbol, usize>::default();
        let mut clashing: Vec<_> = self.clashing.iter().collect();
        clashing.sort_by_key(|(_, order)| **order);
        for (named, _) in clashing {
            let suffix = last_suffixes.entry(named.name()).or_default();
            let name = loop {
                *suffix += 1;
                let name = Symbol::new(&format!("{}.{suffix}", named.name()));
                if taken.insert(name.clone()) {
                    break name;
                }
            };
            self.suffixed.insert(named.clone(), name);
        }
    }
}

struct Printer {
    /// Data need one, though nothing will look at it.
    span: Span,
    names: Names,
    idiomatic: bool,
}

impl Printer {
    fn item(&mut self, item: &Item) -> Datum {
        match item {
            Item::Evaluate(expr) => self.expr(expr),
            Item::Define(global, value) => {
                let name = self.name(Named::Global(global.clone()));
                let operands = match value {
                    Expr::Lambda(lambda) if lambda.clauses.len() == 1 => {
                        self.clause(Some(name), &lambda.clauses[0])
                    }
                    _ => vec![name, self.expr(value)],
                };
                self.form("define", operands)
            }
        }
    }

    fn expr(&mut self, expr: &Expr) -> Datum {
        if self.idiomatic
            && let Some((keyword, operands)) = self.idiom(expr)
        {
            return self.form(keyword, operands);
        }
        let (keyword, operands) = match expr {
            Expr::Constant(constant) => return self.constant(constant),
            Expr::Local(variable) => return self.local(variable),
            Expr::Global(global, _) => return self.name(Named::Global(global.clone())),
            Expr::Primitive(primitive) => return self.word(primitive.name()),
            Expr::Lambda(lambda) => return self.lambda(lambda),
            Expr::Call(callee, operands, _) => {
                let items = [&**callee].into_iter().chain(operands).map(|each| self.expr(each));
                let items = items.collect();
                return self.list(items);
            }
            Expr::SetLocal(variable, value) => {
                ("set!", vec![self.local(variable), self.expr(value)])
            }
            Expr::SetGlobal(global, value, _) => {
                ("set!", vec![self.name(Named::Global(global.clone())), self.expr(value)])
            }
            Expr::If(test, yes, no) => {
                let no =
                    Some(no).filter(|no| !matches!(***no, Expr::Constant(Constant::Unspecified)));
                ("if", [test, yes].into_iter().chain(no).map(|each| self.expr(each)).collect())
            }
            Expr::Sequence(..) => ("begin", self.body(expr)),
            Expr::Pack(values) => ("%pack", vec![self.expr(values)]),
            Expr::LetEscape(form, _) => {
                ("let/ec", self.binding(form.variable(), &form.clause().body))
            }
            Expr::Handle(form, _) => {
                let clauses =
                    form.clauses.iter().map(|clause| self.handler_clause(clause)).collect();
                ("handle", [vec![self.expr(&form.body.clauses[0].body)], clauses].concat())
            }
            Expr::Label(label, body) => ("%label", self.binding(label, body)),
            Expr::Jump(label, value) => ("%jump", vec![self.local(label), self.expr(value)]),
            Expr::Let(bindings, body)
                if single_binding(expr).and(single_binding(body)).is_none() =>
            {
                let values = bindings.iter().map(|(_, init)| self.expr(init)).collect();
                let variables: Vec<_> = bindings.iter().map(|(variable, _)| variable).collect();
                ("let", self.scope(&variables, |this, names| this.bindings(names, values, body)))
            }
            Expr::Let(..) => ("let*", self.nested_lets(expr, Vec::new(), Vec::new())),
            Expr::Fix(bindings, body) => {
                let variables: Vec<_> = bindings.iter().map(|(variable, _)| variable).collect();
                let operands = self.scope(&variables, |this, names| {
                    let values = bindings.iter().map(|(_, lambda)| this.lambda(lambda)).collect();
                    this.bindings(names, values, body)
                });
                ("letrec", operands)
            }
        };
        self.form(keyword, operands)
    }

    fn binding(&mut self, variable: &Variable, body: &Expr) -> Vec<Datum> {
        self.scope(&[variable], |this, name| [name, this.body(body)].concat())
    }

    /// One that has not been optimised.
    fn handler_clause(&mut self, clause: &HandlerClause) -> Datum {
        let (operation, procedure) = (self.expr(&clause.operation), &clause.procedure.clauses[0]);
        self.scope(&procedure.parameters().collect::<Vec<_>>(), |this, mut names| {
            let continuation = match clause.kind {
                ClauseKind::Suspending => names.remove(0),
                _ => this.word("_"),
            };
            let call = this.list([&[operation], &names[..clause.count]].concat());
            let body = this.body(&procedure.body);
            this.list([vec![call, continuation], body].concat())
        })
    }

    fn idiom(&mut self, expr: &Expr) -> Option<(&'static str, Vec<Datum>)> {
        let Expr::If(test, yes, no) = expr else { return self.named_let(expr) };
        Some(match (&**yes, &**no) {
            (_, Expr::Constant(Constant::Boolean(false))) => {
                ("and", vec![self.expr(test), self.expr(yes)])
            }
            (_, Expr::Constant(Constant::Unspecified)) => ("when", self.guarded(test, yes)),
            (Expr::Constant(Constant::Unspecified), _) => ("unless", self.guarded(test, no)),
            (_, Expr::If(..)) => {
                let (mut clauses, mut rest) = (Vec::new(), expr);
                while let Expr::If(test, yes, no) = rest {
                    let clause = self.guarded(test, yes);
                    clauses.push(self.list(clause));
                    rest = no;
                }
                if !matches!(rest, Expr::Constant(Constant::Unspecified)) {
                    let body = self.body(rest);
                    clauses.push(self.form("else", body));
                }
                ("cond", clauses)
            }
            _ => return None,
        })
    }

    fn guarded(&mut self, test: &Expr, body: &Expr) -> Vec<Datum> {
        [vec![self.expr(test)], self.body(body)].concat()
    }

    fn named_let(&mut self, expr: &Expr) -> Option<(&'static str, Vec<Datum>)> {
        let Expr::Fix(bindings, entry) = expr else { return None };
        let ([(name, lambda)], Expr::Call(callee, operands, _)) = (&bindings[..], &**entry) else {
            return None;
        };
        let clause =
            lambda.only_clause().filter(|clause| clause.required.len() == operands.len())?;
        if !callee.is_local(name) || entry.count_mentions(name) > 1 {
            return None;
        }
        let values = operands.iter().map(|operand| self.expr(operand)).collect();
        let variables: Vec<_> = [name].into_iter().chain(&clause.required).collect();
        let operands = self.scope(&variables, |this, mut names| {
            [vec![names.remove(0)], this.bindings(names, values, &clause.body)].concat()
        });
        Some(("let", operands))
    }

    fn constant(&mut self, constant: &Constant) -> Datum {
        match constant {
            Constant::Unspecified => self.form("if", vec![self.datum(Shape::Boolean(false)); 2]),
            Constant::Undefined => self.word("%undefined"),
            Constant::Boolean(value) => self.datum(Shape::Boolean(*value)),
            Constant::Integer(value) => self.datum(Shape::Number(Number::Integer(*value))),
            Constant::Datum(datum) => match datum.shape {
                Shape::Number(_) | Shape::Character(_) | Shape::String(_) => (**datum).clone(),
                _ => self.form("quote", vec![(**datum).clone()]),
            },
        }
    }

    fn lambda(&mut self, lambda: &Lambda) -> Datum {
        let mut clauses: Vec<_> =
            lambda.clauses.iter().map(|each| self.clause(None, each)).collect();
        match clauses.len() {
            1 => self.form("lambda", clauses.remove(0)),
            _ => {
                self.form("case-lambda", clauses.into_iter().map(|each| self.list(each)).collect())
            }
        }
    }

    /// The formals, after `name` if there is one, and the body.
    fn clause(&mut self, name: Option<Datum>, clause: &Clause) -> Vec<Datum> {
        self.scope(&clause.parameters().collect::<Vec<_>>(), |this, mut names| {
            let rest = names.pop_if(|_| clause.rest.is_some());
            names.splice(..0, name);
            let formals = match rest {
                None => this.list(names),
                Some(rest) if names.is_empty() => rest,
                Some(rest) => this.datum(Shape::dotted(names.into_iter(), rest)),
            };
            [vec![formals], this.body(&clause.body)].concat()
        })
    }

    fn nested_lets(
        &mut self,
        expr: &Expr,
        mut names: Vec<Datum>,
        mut values: Vec<Datum>,
    ) -> Vec<Datum> {
        let Some((variable, init, body)) = single_binding(expr) else {
            return self.bindings(names, values, expr);
        };
        values.push(self.expr(init));
        self.scope(&[variable], |this, name| {
            names.extend(name);
            this.nested_lets(body, names, values)
        })
    }

    fn bindings(&mut self, names: Vec<Datum>, values: Vec<Datum>, body: &Expr) -> Vec<Datum> {
        let pairs = names.into_iter().zip(values).map(|(name, value)| self.list(vec![name, value]));
        [vec![self.list(pairs.collect())], self.body(body)].concat()
    }

    fn body(&mut self, expr: &Expr) -> Vec<Datum> {
        match expr {
            Expr::Sequence(effects, last) => {
                effects.iter().chain([&**last]).flat_map(|each| self.body(each)).collect()
            }
            _ => vec![self.expr(expr)],
        }
    }

    /// Runs `print` on the names of `variables`, in their scope.
    fn scope<T>(
        &mut self,
        variables: &[&Variable],
        print: impl FnOnce(&mut Self, Vec<Datum>) -> T,
    ) -> T {
        variables.iter().for_each(|variable| self.names.enter(variable));
        let names = variables.iter().map(|variable| self.local(variable)).collect();
        let printed = print(self, names);
        variables.iter().rev().for_each(|variable| self.names.leave(variable));
        printed
    }

    fn form(&mut self, keyword: &str, mut operands: Vec<Datum>) -> Datum {
        operands.insert(0, self.word(keyword));
        self.list(operands)
    }

    fn local(&mut self, variable: &Variable) -> Datum {
        self.name(Named::Local(variable.clone()))
    }

    fn word(&mut self, word: &str) -> Datum {
        self.name(Named::Word(Symbol::new(word)))
    }

    fn name(&mut self, named: Named) -> Datum {
        let name = self.names.mention(named);
        self.datum(Shape::Symbol(name))
    }

    fn list(&self, items: Vec<Datum>) -> Datum {
        self.datum(Shape::List(items.into()))
    }

    fn datum(&self, shape: Shape) -> Datum {
        Datum { shape, span: self.span.clone() }
    }
}

fn single_binding(expr: &Expr) -> Option<(&Variable, &Expr, &Expr)> {
    let Expr::Let(bindings, body) = expr else { return None };
    let [(variable, init)] = &bindings[..] else { return None };
    Some((variable, init, body))
}
