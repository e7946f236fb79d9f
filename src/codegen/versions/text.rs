//! Inline expansions for ASCII characters, and for the bytes in a port's window. Rust does the rest.

use std::ops::RangeInclusive;

use super::expansion::Expansion;
use super::facts::Type;
use super::objects::load;
use crate::codegen::graph::IntegerOp::{Add, And, Or, ShiftLeft, ShiftRight, Subtract, Xor};
use crate::codegen::graph::{Op, Operand, Relation, Test, Width};
use crate::layout::object::{self, CONTENTS, Kind};
use crate::layout::port::{BYTES, Content, LIMIT, POSITION, STATE, State, WINDOW};
use crate::layout::word::{self, OBJECT_TAG, PAYLOAD_SHIFT, TAG_BITS};
use crate::primitive::inlining::{Ascii, Text};

const BELOW: Test = Test::Integers(Relation::Below);
const FIRST_BYTE: i32 = object::offset(OBJECT_TAG, CONTENTS);
const FIRST_NOT_ASCII: char = '\u{80}';

/// A port's window, which has room for one more byte.
struct Window {
    address: Operand,
    position: Operand,
    /// The base and the index of that byte.
    byte: [Operand; 2],
}

impl Expansion<'_, '_> {
    pub fn text(&mut self, text: Text) {
        let operands = self.operands;
        match text {
            Text::SwapCase(class) => self.swap_case(class),
            _ if self.out.graph.runs_seldom => self.give_up(),
            Text::Read(content) => self.read(content, true),
            Text::Peek(content) => self.read(content, false),
            Text::Newline => self.write(Content::Textual, Operand::Word(b'\n'.into()), operands[0]),
            Text::Write(content) => {
                let (wanted, bound, shift) = match content {
                    Content::Textual => {
                        (Type::Character, word::character(FIRST_NOT_ASCII), PAYLOAD_SHIFT)
                    }
                    Content::Binary => (Type::Fixnum, 256 << TAG_BITS, TAG_BITS),
                };
                let byte = match operands[0] {
                    Operand::Word(bits)
                        if self.type_of(operands[0]) == Some(wanted) && bits < bound =>
                    {
                        Operand::Word(bits >> shift)
                    }
                    value => {
                        self.assume_type(value, wanted);
                        self.assume(BELOW, None, &[value, Operand::Word(bound)]);
                        self.integer(ShiftRight, value, shift.into())
                    }
                };
                self.write(content, byte, operands[1]);
            }
        }
    }

    pub fn in_class(&mut self, class: Ascii) {
        let character = self.expect(self.operands[0], Type::Character);
        for range in class.ranges() {
            let within = self.offset_and_length(character, range);
            self.shortcut(BELOW, &within, true);
        }
        self.assume_ascii(character);
        self.answer(false);
    }

    fn swap_case(&mut self, class: Ascii) {
        const CASE_BIT: u64 = ((b'a' ^ b'A') as u64) << PAYLOAD_SHIFT;
        let character = self.expect(self.operands[0], Type::Character);
        for range in class.ranges() {
            let within = self.offset_and_length(character, range);
            let otherwise = self.out.fork(&mut self.path, BELOW, &within);
            let operands = [character, Operand::Word(CASE_BIT)];
            self.finish_with(Op::Integer(Xor), &operands, Some(Type::Character));
            self.path = otherwise;
        }
        self.assume_ascii(character);
        self.finish_as(character, Some(Type::Character));
    }

    /// The first is below the second if the character is in the range.
    fn offset_and_length(
        &mut self,
        character: Operand,
        range: &RangeInclusive<char>,
    ) -> [Operand; 2] {
        let [first, last] = [*range.start(), *range.end()].map(word::character);
        [self.integer(Subtract, character, first), Operand::Word(last - first + 1)]
    }

    fn assume_ascii(&mut self, character: Operand) {
        self.assume(BELOW, None, &[character, Operand::Word(word::character(FIRST_NOT_ASCII))]);
    }

    fn window(&mut self, port: Operand, wanted: State) -> Window {
        self.assume_type(port, Type::Object(Kind::Port));
        let window = self.compute(load(OBJECT_TAG, WINDOW), &[port]);
        let address = self.integer(And, window, !word::TAG_MASK);
        let state = self.compute(load(0, STATE), &[address]);
        self.assume(Test::Integers(Relation::Equal), None, &[state, Operand::Word(wanted.word())]);
        let [position, limit] =
            [POSITION, LIMIT].map(|field| self.compute(load(0, field), &[address]));
        self.assume(BELOW, None, &[position, limit]);
        let bytes = self.compute(load(0, BYTES), &[address]);
        Window {
            address,
            position,
            byte: [bytes, self.integer(ShiftRight, position, TAG_BITS.into())],
        }
    }

    fn advance(&mut self, window: &Window) {
        let next = self.integer(Add, window.position, 1 << TAG_BITS);
        let store =
            Op::Store { offset: object::offset(0, POSITION), width: Width::Word, barrier: false };
        self.out.op(&self.path, store, None, &[next, window.address]);
    }

    fn read(&mut self, content: Content, consumes: bool) {
        let window = self.window(self.operands[0], State::reading(content));
        let byte = self.compute(Op::Load { offset: FIRST_BYTE, width: Width::Byte }, &window.byte);
        if content == Content::Textual {
            self.assume(BELOW, None, &[byte, Operand::Word(FIRST_NOT_ASCII.into())]);
        }
        if consumes {
            self.advance(&window);
        }
        if content == Content::Binary {
            let operands = [byte, Operand::Word(TAG_BITS.into())];
            return self.finish_with(Op::Integer(ShiftLeft), &operands, Some(Type::Fixnum));
        }
        let operands = [
            self.integer(ShiftLeft, byte, PAYLOAD_SHIFT.into()),
            Operand::Word(word::CHARACTER_BYTE),
        ];
        self.finish_with(Op::Integer(Or), &operands, Some(Type::Character));
    }

    fn write(&mut self, content: Content, byte: Operand, port: Operand) {
        let window = self.window(port, State::writing(content));
        let store = Op::Store { offset: FIRST_BYTE, width: Width::Byte, barrier: false };
        self.out.op(&self.path, store, None, &[byte, window.byte[0], window.byte[1]]);
        self.advance(&window);
        self.finish_as(Operand::Word(word::UNSPECIFIED), None);
    }
}
