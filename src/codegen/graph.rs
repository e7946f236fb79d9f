//! The machine-neutral form: a procedure's clause as a graph of blocks.
//!
//! Blocks take parameters, and a jump assigns them all at once. A temporary may have several
//! definitions, since `versions` copies blocks without renaming. Every temporary that is live
//! across a call holds a tagged value or an unboxed float; raw integers stay within one expansion.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::datum::Site;
use crate::datum::meter;
use crate::ir::{CallSite, Pausing, Primitive};
use crate::layout::context::Routine;
use crate::layout::object::Kind;
use crate::primitive::inlining::Rounding;

/// A virtual register. The low bit says that it holds an unboxed float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Temp(u32);

impl Temp {
    /// The float register that stands in for this temporary while its flonum is unboxed.
    pub fn unboxed(self) -> Self {
        Self(self.0 | 1)
    }

    pub fn is_float(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type BlockId = usize;
pub type Successors = SmallVec<[BlockId; 2]>;

/// A procedure's index in its image.
pub type ProcedureId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Temp(Temp),
    Word(u64),
    /// The contents of a slot after the context.
    Slot(u32),
    Code(ProcedureId),
    /// The field of the context at this offset.
    Field(u32),
    /// The contents of this slot of the frame, counting from its oldest end. See `cells`.
    Cell(u32),
}

pub type Operands = SmallVec<[Operand; 2]>;

impl Operand {
    pub fn routine(routine: Routine) -> Self {
        Self::Field(routine.offset() as u32)
    }

    pub fn temp(&self) -> Option<Temp> {
        if let Self::Temp(temp) = *self { Some(temp) } else { None }
    }
}

impl From<Temp> for Operand {
    fn from(temp: Temp) -> Self {
        Self::Temp(temp)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Character,
    Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    /// The upper word of the signed product.
    MultiplyHigh,
    Quotient,
    Remainder,
    And,
    Or,
    Xor,
    /// Shifts are by less than a word.
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Absolute,
    SquareRoot,
    /// Of a float that is less than 2⁵² in size.
    Round(Rounding),
    FromInteger,
    /// Rounds toward zero. The result is some integer if that does not fit.
    ToInteger,
}

/// What a target encodes. Each comment gives the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    TopMark,
    LoadArgument(u32),
    /// value
    StoreArgument(u32),
    /// value; through the write barrier if `barrier`
    StoreSlot {
        slot: u32,
        barrier: bool,
    },
    /// value, cell
    StoreCell,
    /// the first cell, the last cell
    EmptyCells,
    /// base, and perhaps an index in bytes
    Load {
        offset: i32,
        width: Width,
    },
    /// value, base, and perhaps an index in bytes
    Store {
        offset: i32,
        width: Width,
        barrier: bool,
    },
    /// the object's words; `checks` has made sure of the room
    Allocate {
        tag: u64,
    },
    /// a float; the result is its flonum, for which `checks` has made sure of the room
    Box,
    Integer(IntegerOp),
    Float(FloatOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Less, as unsigned words.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Integers(Relation),
    /// False if either is a NaN.
    Floats(Relation),
    HasTag(u64),
    HasLowByte(u8),
    HasKind(Kind),
    /// The first operand is a record whose type is the second.
    IsRecord,
    /// The branch defines the result, which is the float.
    IsFlonum,
    /// The first operand has no bit of the second, a constant.
    BitsClear,
    /// Adding, subtracting or multiplying does not overflow. The branch defines the result.
    Fits(IntegerOp),
    /// There is room for a frame of this many bytes beyond the usual.
    StackRoom(u32),
    /// There is room for this many bytes beyond the slack.
    HeapRoom(u32),
    /// No interrupt is pending, and perhaps no pause either.
    NoRequest {
        with_pauses: bool,
    },
}

impl Test {
    /// The operation that gives back the first operand from a result that has overflowed.
    pub fn undoing(self) -> Option<Op> {
        match self {
            Self::Fits(IntegerOp::Add) => Some(Op::Integer(IntegerOp::Subtract)),
            Self::Fits(IntegerOp::Subtract) => Some(Op::Integer(IntegerOp::Add)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// One clause of a procedure of this image, past the check of the argument count.
    Direct(ProcedureId, u32),
    /// The same for a procedure's only clause, above a new mark. The last two arguments are not
    /// passed: they are the mark's tag and payload.
    /// With `merges`, the top mark may serve, as for `%call-merged` with a tag that is not #f.
    Marked {
        body: ProcedureId,
        merges: bool,
    },
    /// The code of the closure.
    Closure,
    Routine(Routine),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// The last operand is the closure, not an argument.
    pub passes_closure: bool,
    /// It may return any number of values, which are then packed.
    pub takes_several: bool,
    pub site: Option<CallSite>,
    /// Cells among the operands that are emptied once they are passed.
    pub spent_cells: Box<[u32]>,
}

impl Call {
    /// One that must return one value, unless it is a tail call.
    pub fn new(callee: Callee, passes_closure: bool, site: Option<&CallSite>) -> Self {
        let (site, spent_cells) = (site.cloned(), Box::default());
        Self { callee, passes_closure, takes_several: false, site, spent_cells }
    }

    pub fn pausing(&self) -> Pausing {
        self.site.as_ref().map_or(Pausing::Never, |site| site.pausing)
    }
}

/// A use of a primitive that has an inline expansion.
#[derive(Clone, Debug)]
pub struct Inlined {
    pub primitive: Primitive,
    /// The slot of the primitive as a procedure, for the slow path.
    pub slot: u32,
    pub site: CallSite,
}

#[derive(Clone, Debug)]
pub enum Action {
    Move,
    Op(Op),
    Call(Call),
    /// Grows the frame to this many slots, for good. The cells are among them.
    ReserveFrame(u32),
    /// Only before `versions`.
    Inline(Inlined),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub action: Action,
    pub result: Option<Temp>,
    pub operands: Operands,
    /// The inline primitive that it is part of, for debuggers.
    pub site: Option<Site>,
}

impl Instruction {
    pub fn empty_cells(cells: Range<u32>) -> Self {
        let operands = [cells.start, cells.end - 1].map(Operand::Cell).into();
        Self { action: Action::Op(Op::EmptyCells), result: None, operands, site: None }
    }

    /// The most words that it allocates.
    pub fn allocation(&self) -> usize {
        match self.action {
            Action::Op(Op::Allocate { .. }) => self.operands.len(),
            Action::Op(Op::Box) => Kind::Flonum.words(1),
            _ => 0,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    /// After a call that raises an error.
    #[default]
    Unreachable,
    Return,
    TailCall(Call),
    Jump(BlockId),
    /// Neither target has parameters.
    Branch {
        test: Test,
        result: Option<Temp>,
        yes: BlockId,
        no: BlockId,
    },
    /// Branches on a predicate. Only before `versions`.
    Inline {
        predicate: Inlined,
        yes: BlockId,
        no: BlockId,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Temp>,
    /// Once checks have split them, most blocks have one at most.
    pub instructions: SmallVec<[Instruction; 1]>,
    pub exit: Exit,
    pub exit_operands: Operands,
    /// As [`Instruction::site`].
    pub exit_site: Option<Site>,
    /// Seldom entered: laid out last, and adapts to the registers of the rest.
    pub unlikely: bool,
    /// The loop that it begins, for errors that its checks raise at top level.
    pub site: Option<Site>,
    /// What its jump allows, if that ends a turn of a loop. Among versions, it need not go backward.
    pub pausing: Pausing,
}

impl Block {
    /// About what one takes, with its share of the analyses and the steps that follow.
    const BYTES: usize = 3 * size_of::<Self>();

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.instructions.iter().flat_map(|it| &it.operands).chain(&self.exit_operands)
    }

    #[inline]
    pub fn successors(&self) -> Successors {
        match self.exit {
            Exit::Unreachable | Exit::Return | Exit::TailCall(_) => SmallVec::new(),
            Exit::Jump(target) => SmallVec::from_buf_and_len([target; 2], 1),
            Exit::Branch { yes, no, .. } | Exit::Inline { yes, no, .. } => [yes, no].into(),
        }
    }
}

/// Block 0 is the entry, and nothing jumps to it. Its parameters are the register arguments.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    /// What arrives in the closure register, if the clause uses it.
    pub closure: Option<Temp>,
    /// More than the index of any temporary.
    pub temp_bound: u32,
    /// The inline primitive that is being expanded.
    pub expanding: Option<Site>,
    /// Operands of arithmetic that are nearly sure to be flonums.
    pub likely_floats: FxHashSet<Temp>,
    /// The program hardly has floats, so an unknown number that is no fixnum may be left to Rust.
    pub lacks_floats: bool,
    /// How many slots of the frame are cells.
    pub cells: u32,
    /// It hardly ever runs, so the time to compile it matters more than its speed.
    pub runs_seldom: bool,
}

impl Graph {
    pub fn temp(&mut self) -> Temp {
        self.temp_bound += 2;
        Temp(self.temp_bound - 2)
    }

    pub fn block(&mut self) -> BlockId {
        meter::spend(Block::BYTES);
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn unlikely_block(&mut self) -> BlockId {
        meter::spend(Block::BYTES);
        self.blocks.push(Block { unlikely: true, ..Block::default() });
        self.blocks.len() - 1
    }

    pub fn push(
        &mut self,
        block: BlockId,
        action: Action,
        result: Option<Temp>,
        operands: &[Operand],
    ) {
        meter::spend(size_of::<Instruction>() + size_of_val(operands));
        let (operands, site) = (Operands::from_slice(operands), self.expanding.clone());
        self.blocks[block].instructions.push(Instruction { action, result, operands, site });
    }

    pub fn end(&mut self, block: BlockId, exit: Exit, operands: &[Operand]) {
        self.blocks[block].exit = exit;
        self.blocks[block].exit_site = self.expanding.clone();
        self.blocks[block].exit_operands = Operands::from_slice(operands);
    }
}
