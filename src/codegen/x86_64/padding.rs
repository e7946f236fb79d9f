//! Keeps each jump inside one 32-byte window of code.
//!
//! Intel's processors from Skylake to Comet Lake cache no decoded instruction of a window whose end
//! a jump crosses or touches. A small loop with such a jump takes up to 1.7 times as long.

use dynasmrt::DynasmApi;

use super::Encoder;
use crate::image::Processor;

const WINDOW: usize = 32;

// The bytes of each kind of jump.
pub(super) const BRANCH: usize = 6;
pub(super) const JUMP: usize = 5;
pub(super) const JUMP_TO_REGISTER: usize = 2;
pub(super) const JUMP_THROUGH_CLOSURE: usize = 3;
pub(super) const JUMP_THROUGH_CONTEXT: usize = 7;

/// One instruction that does nothing, for each length from 1.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

pub(super) fn is_needed(processor: Processor) -> bool {
    match processor {
        Processor::Any => true,
        #[cfg(target_arch = "x86_64")]
        Processor::This => {
            // A virtual machine traps `cpuid`, so ask once.
            static IS_SKYLAKE: std::sync::LazyLock<bool> =
                std::sync::LazyLock::new(|| is_skylake(std::arch::x86_64::__cpuid(1).eax));
            *IS_SKYLAKE
        }
        #[cfg(not(target_arch = "x86_64"))]
        Processor::This => true,
    }
}

#[cfg(any(target_arch = "x86_64", test))]
fn is_skylake(signature: u32) -> bool {
    let (family, model) = (signature >> 8 & 0xf, signature >> 12 & 0xf0 | signature >> 4 & 0xf);
    family == 6 && matches!(model, 0x4e | 0x55 | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6)
}

impl Encoder {
    /// Emits a comparison that the processor joins to the next jump, so the two must fit as one.
    pub(super) fn before_branch<T>(&mut self, compare: impl FnOnce(&mut Self) -> T) -> T {
        if !self.pads_jumps {
            return compare(self);
        }
        std::mem::swap(&mut self.code, &mut self.aside);
        let outcome = compare(self);
        std::mem::swap(&mut self.code, &mut self.aside);
        self.fit_jump(self.aside.offset().0 + BRANCH);
        self.code.extend(self.aside.drain().expect("a comparison has no label"));
        outcome
    }

    /// Moves on to the next window if a jump of this many bytes would reach the end of this one.
    pub(super) fn fit_jump(&mut self, bytes: usize) {
        let mut room = WINDOW - self.code.offset().0 % WINDOW;
        if bytes < room || !self.pads_jumps {
            return;
        }
        while room > 0 {
            let nop = NOPS[room.min(NOPS.len()) - 1];
            self.code.extend(nop);
            room -= nop.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codegen::graph::Test;
    use crate::codegen::machine::Target;
    use crate::layout::Strategy;

    #[test]
    fn only_the_affected_processors_are_recognised() {
        let (skylake_server, coffee_lake, ice_lake, zen_3) = (0x50654, 0x906ea, 0x606a6, 0xa00f11);
        let answers = [skylake_server, coffee_lake, ice_lake, zen_3].map(is_skylake);
        assert_eq!(answers, [true, true, false, false]);
    }

    /// Where the code ends when `emit` has followed this many bytes.
    fn end_after(before: usize, emit: impl Fn(&mut Encoder)) -> usize {
        let mut encoder = Encoder::new(Strategy::default(), Processor::Any);
        encoder.code.extend(vec![0x90; before]);
        emit(&mut encoder);
        encoder.offset() as usize
    }

    #[test]
    fn a_jump_moves_only_if_it_would_reach_the_end_of_its_window() {
        for before in 0..WINDOW {
            let end = end_after(before, |encoder| {
                let target = encoder.code.new_dynamic_label();
                encoder.jump(target);
            });
            assert_eq!(end, if before < 27 { before + 5 } else { WINDOW + 5 });
        }
    }

    #[test]
    fn a_comparison_moves_with_its_jump() {
        for before in 0..WINDOW {
            let end = end_after(before, |encoder| {
                let target = encoder.code.new_dynamic_label();
                encoder.branch(Test::HeapRoom(0), None, &[], true, target);
            });
            assert_eq!(end, if before < 22 { before + 10 } else { WINDOW + 10 });
        }
    }
}
