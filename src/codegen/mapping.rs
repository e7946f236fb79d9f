//! Notes for debuggers, while steps are encoded, where each came from and how deep the stack is.

use super::machine::{Label, Step};
use crate::datum::Site;
use crate::image::debug::CodeMap;
use crate::ir::CallSite;

/// How far the return address is above the stack pointer. A target tells it of every change.
#[derive(Default)]
pub struct Depths {
    current: i32,
    changes: Vec<(u32, i32)>,
}

impl Depths {
    pub fn current(&self) -> i32 {
        self.current
    }

    /// `offset` is that of the first instruction that sees the new depth.
    pub fn set(&mut self, offset: u32, depth: i32) {
        if std::mem::replace(&mut self.current, depth) != depth {
            self.changes.pop_if(|last| last.0 == offset);
            self.changes.push((offset, depth));
        }
    }
}

#[derive(Default)]
pub struct Mapper {
    clauses: Vec<u32>,
    sites: Vec<(u32, Option<Site>)>,
    /// For each local label, the depth and the site at the first jump to it.
    arrivals: Vec<Option<(i32, Option<Site>)>>,
    /// Where the current run of steps with no site begins. If the run leads straight to a step that
    /// has a site, it is attributed to that site.
    lead_in: u32,
}

impl Mapper {
    /// `step` has been encoded, and ends at `end`.
    pub fn step(&mut self, step: &Step, end: u32, depths: &mut Depths) {
        if let Step::Op { site: Some(site), .. }
        | Step::Branch { site: Some(site), .. }
        | Step::Call { site: Some(CallSite { position: site, .. }), .. } = step
        {
            self.set_site(self.lead_in, Some(site));
            self.lead_in = end;
        }
        match *step {
            Step::Label(Label::Local(number)) => {
                // Without an earlier jump to it, it is reached from the step before.
                if let Some((depth, site)) = self.arrival(number).take() {
                    depths.set(end, depth);
                    self.set_site(end, site.as_ref());
                }
            }
            Step::Label(entry) => {
                self.clauses.extend(matches!(entry, Label::Clause(..)).then_some(end));
                depths.set(end, 0);
                self.set_site(end, None);
            }
            Step::Jump(target) | Step::Branch { target, .. } | Step::UnlessCount { target, .. } => {
                if let Label::Local(number) = target {
                    let site = self.sites.last().and_then(|(_, site)| site.clone());
                    self.arrival(number).get_or_insert((depths.current(), site));
                }
            }
            _ => return,
        }
        self.lead_in = end;
    }

    /// What the target puts after `offset` belongs to no step.
    pub fn end_procedure(&mut self, offset: u32) {
        self.arrivals.clear();
        self.set_site(offset, None);
    }

    pub fn finish(self, depths: &mut Depths) -> CodeMap {
        CodeMap { clauses: self.clauses, sites: self.sites, depths: std::mem::take(depths).changes }
    }

    fn arrival(&mut self, label: u32) -> &mut Option<(i32, Option<Site>)> {
        self.arrivals.resize(self.arrivals.len().max(label as usize + 1), None);
        &mut self.arrivals[label as usize]
    }

    fn set_site(&mut self, offset: u32, site: Option<&Site>) {
        self.sites.pop_if(|last| last.0 == offset);
        let current = self.sites.last().and_then(|(_, site)| site.as_ref());
        if current.map(Site::identity) != site.map(Site::identity) {
            self.sites.push((offset, site.cloned()));
        }
    }
}
