//! Checks the promises of the tree language, which every pass must keep.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Expr, Item, Lambda, Part, Unit, Variable};

type Verdict = Result<(), String>;

/// Checks that each variable is bound once and used in its scope, that only variables marked as
/// assigned are assigned, and that those of a `Fix` never are.
pub fn verify(unit: &Unit) -> Verdict {
    let mut verifier = Verifier::default();
    let mut defined = FxHashSet::default();
    for item in unit.support.iter().chain(&unit.body) {
        if let Item::Define(global, _) = item
            && !defined.insert(global)
            && global.is_fixed()
        {
            return Err(format!("`{}` is defined twice but not marked as assigned", global.name()));
        }
        verifier.expr(item.expr())?;
    }
    Ok(())
}

#[derive(Default)]
struct Verifier<'a> {
    /// Every variable bound so far, and whether it is in scope.
    variables: FxHashMap<&'a Variable, bool>,
}

impl<'a> Verifier<'a> {
    fn expr(&mut self, expr: &'a Expr) -> Verdict {
        match expr {
            Expr::Local(variable) | Expr::SetLocal(variable, _) | Expr::Jump(variable, _)
                if self.variables.get(variable) != Some(&true) =>
            {
                Err(format!("`{}` is used outside its scope", variable.name()))
            }
            Expr::SetLocal(variable, _) if !variable.is_assigned() => {
                Err(format!("`{}` is assigned but not marked so", variable.name()))
            }
            Expr::SetGlobal(global, ..) if global.is_fixed() => {
                Err(format!("`{}` is assigned but not marked so", global.name()))
            }
            Expr::Label(label, body) => self.scope([label].into_iter(), |this| this.expr(body)),
            Expr::Let(bindings, body) => {
                bindings.iter().try_for_each(|(_, init)| self.expr(init))?;
                self.scope(bindings.iter().map(|(variable, _)| variable), |this| this.expr(body))
            }
            Expr::Fix(bindings, body) => {
                let variables = bindings.iter().map(|(variable, _)| variable);
                if let Some(variable) = variables.clone().find(|variable| variable.is_assigned()) {
                    return Err(format!("`{}` is bound by a fix but assigned", variable.name()));
                }
                self.scope(variables, |this| {
                    bindings.iter().try_for_each(|(_, lambda)| this.lambda(lambda))?;
                    this.expr(body)
                })
            }
            _ => {
                let mut parts = Vec::new();
                expr.for_each_part(|part| parts.push(part));
                parts.into_iter().try_for_each(|part| match part {
                    Part::Expr(child) => self.expr(child),
                    Part::Procedure(lambda) => self.lambda(lambda),
                })
            }
        }
    }

    fn lambda(&mut self, lambda: &'a Lambda) -> Verdict {
        let mut clauses = lambda.clauses.iter();
        clauses
            .try_for_each(|clause| self.scope(clause.parameters(), |this| this.expr(&clause.body)))
    }

    fn scope(
        &mut self,
        variables: impl Iterator<Item = &'a Variable>,
        check: impl FnOnce(&mut Self) -> Verdict,
    ) -> Verdict {
        let variables: Vec<&Variable> = variables.collect();
        for variable in &variables {
            if self.variables.insert(variable, true).is_some() {
                return Err(format!("`{}` is bound twice", variable.name()));
            }
        }
        check(self)?;
        self.variables.extend(variables.into_iter().map(|variable| (variable, false)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::datum::{Site, Source, Span, Symbol};
    use crate::ir::{Global, GlobalId, Linkage};

    fn span() -> Span {
        Span { source: Source::new("test", ""), start: 0, end: 0 }
    }

    fn complaint(body: Vec<Item>) -> String {
        verify(&Unit { body, ..Unit::default() }).unwrap_err()
    }

    #[test]
    fn finds_misused_variables() {
        let x = Variable::new(Symbol::new("x"));
        let check = |expr| complaint(vec![Item::Evaluate(expr)]);
        let bind = |init, body| Expr::Let(vec![(x.clone(), init)], Box::new(body));
        let (nothing, local) = (|| Expr::UNSPECIFIED, || Expr::Local(x.clone()));
        assert_eq!(check(bind(local(), nothing())), "`x` is used outside its scope");
        let afterwards = Expr::sequence(vec![bind(nothing(), local())], local());
        assert_eq!(check(afterwards), "`x` is used outside its scope");
        assert_eq!(check(bind(bind(nothing(), local()), local())), "`x` is bound twice");
        let assign = Expr::SetLocal(x.clone(), Box::new(nothing()));
        assert_eq!(check(bind(nothing(), assign)), "`x` is assigned but not marked so");
        x.mark_assigned();
        let lambda = Rc::new(Lambda::new(None, Vec::new(), span()));
        let fix = Expr::Fix(vec![(x.clone(), lambda)], Box::new(local()));
        assert_eq!(check(fix), "`x` is bound by a fix but assigned");
    }

    #[test]
    fn finds_changes_to_fixed_globals() {
        let g = Global::new(GlobalId::Copy(0), Symbol::new("g"), Linkage::Sealed, None);
        let define = Item::Define(g.clone(), Expr::UNSPECIFIED);
        assert_eq!(complaint(vec![define; 2]), "`g` is defined twice but not marked as assigned");
        let assign = Expr::SetGlobal(g, Box::new(Expr::UNSPECIFIED), Site::new(span(), None));
        assert_eq!(complaint(vec![Item::Evaluate(assign)]), "`g` is assigned but not marked so");
    }
}
