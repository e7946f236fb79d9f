//! The reading end of a port: a buffer that grows as far as an operation looks ahead.
//!
//! A textual port decodes as it fetches, so its buffer holds whole UTF-8 characters. Bytes that
//! are not text leave a [`MALFORMED`] there. The read that meets one fails, and still consumes all
//! that it would have, so that a program can carry on with the next line or datum.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::rc::Rc;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::origin::Origin;
use super::{Connection, Content, Ports, Waits, explain, file_error};
use crate::runtime::{ErrorKind, Failure, Interrupter};

const CHUNK: usize = 8 << 10;
/// How much of the buffer is searched between two polls.
const STRIDE: usize = 1 << 16;

/// Stands in the buffer for bytes that are not text. It reads as U+FFFD and has the same length,
/// but occurs in no valid UTF-8.
const MALFORMED: [u8; 3] = [0xe0, 0xff, 0xff];

/// The methods that fetch take `room`: how many bytes the fetched input may fill once it has been
/// copied to the heap.
#[derive(Default)]
pub struct Input<'memory> {
    buffer: Cow<'memory, [u8]>,
    pub(super) consumed: usize,
    /// None for a port in memory, which has everything in its buffer.
    source: Option<Box<Source>>,
    /// Whether `#!fold-case` is in force.
    pub folds_case: bool,
}

struct Source {
    name: String,
    stream: Origin,
    waits: Rc<Waits>,
    chunk: Box<[u8]>,
    decoder: Option<Decoder>,
    lines_decoded: usize,
    /// The encoding, once some of the input has been found not to be in it.
    violated: Option<&'static Encoding>,
    /// The end of the input comes after the buffer.
    has_ended: bool,
    /// An error that [`Input::event`] has met, for the next read. A stream may report it only once.
    failure: Option<Failure>,
}

impl<'memory> Input<'memory> {
    #[inline]
    pub(super) fn memory(bytes: &'memory [u8]) -> Self {
        Self { buffer: bytes.into(), ..Self::default() }
    }

    pub fn file(ports: &Ports, name: String, file: File, content: Content) -> Self {
        Self::streaming(ports, name, Origin::of_file(file, &ports.console), content)
    }

    pub fn standard(ports: &Ports) -> Self {
        let stream = Origin::Standard(ports.console.clone());
        Self::streaming(ports, "standard input".into(), stream, Content::Textual)
    }

    pub fn socket(ports: &Ports, connection: Rc<Connection>, content: Content) -> Self {
        Self::streaming(ports, connection.name.clone(), Origin::Socket(connection), content)
    }

    fn streaming(ports: &Ports, name: String, stream: Origin, content: Content) -> Self {
        let decoder = (content == Content::Textual).then(|| match stream {
            Origin::Socket(_) => UTF_8.new_decoder_without_bom_handling(),
            _ => UTF_8.new_decoder(),
        });
        let source = Source {
            name,
            stream,
            waits: ports.waits.clone(),
            chunk: [0; CHUNK].into(),
            decoder,
            lines_decoded: 0,
            violated: None,
            has_ended: false,
            failure: None,
        };
        Self { source: Some(source.into()), ..Self::default() }
    }

    /// The file or stream that this reads, for messages.
    pub fn name(&self) -> Option<&str> {
        self.source.as_ref().map(|source| source.name.as_str())
    }

    pub(super) fn is_standard(&self) -> bool {
        self.source.as_ref().is_some_and(|source| matches!(source.stream, Origin::Standard(_)))
    }

    pub(super) fn connection(&self) -> Option<&Rc<Connection>> {
        let Origin::Socket(connection) = &self.source.as_ref()?.stream else { return None };
        Some(connection)
    }

    pub(super) fn close(self) {
        if let Some(source) = self.source {
            source.stream.wake_readers(&source.waits);
        }
    }

    pub(super) fn buffer(&self) -> &[u8] {
        &self.buffer
    }

    /// What has been fetched and not consumed.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }

    /// Consumes the end of the input. A terminal may have more after it.
    pub fn consume_end(&mut self) {
        if let Some(source) = &mut self.source {
            source.has_ended = false;
        }
    }

    /// If the next `bytes` are not all text, consumes them and fails.
    #[inline]
    pub fn check_text(&mut self, bytes: usize) -> Result<(), Failure> {
        let Some(source @ &Source { violated: Some(encoding), .. }) = self.source.as_deref() else {
            return Ok(());
        };
        let Err(fault) = str::from_utf8(&self.ahead()[..bytes]) else { return Ok(()) };
        let failure = source.not_in(encoding, &self.ahead()[fault.valid_up_to()..]);
        self.consume(bytes);
        Err(failure)
    }

    /// The next `count` bytes, or fewer if the input ends.
    #[inline]
    pub fn bytes(&mut self, count: usize, room: usize) -> Result<&[u8], Failure> {
        while self.ahead().len() < count && self.fetch(room)? {}
        Ok(&self.ahead()[..count.min(self.ahead().len())])
    }

    /// The character that starts `offset` bytes ahead.
    #[inline(always)]
    pub fn character_at(&mut self, offset: usize, room: usize) -> Result<Option<char>, Failure> {
        Ok(match self.bytes(offset + 1, room)?.get(offset) {
            None => None,
            Some(&byte @ ..0x80) => Some(byte.into()),
            Some(&lead) => {
                let encoded = &self.ahead()[offset..][..lead.leading_ones() as usize];
                String::from_utf8_lossy(encoded).chars().next()
            }
        })
    }

    /// The length in bytes of the next `count` characters, or of as many as there are.
    pub fn measure_characters(
        &mut self,
        count: usize,
        room: usize,
        interrupts: &Interrupter,
    ) -> Result<usize, Failure> {
        let mut length = 0;
        for counted in 1..=count {
            let Some(lead) = self.bytes(length + 1, room)?.get(length) else { break };
            length += lead.leading_ones().max(1) as usize;
            if counted.is_multiple_of(STRIDE) {
                interrupts.take()?;
            }
        }
        Ok(length)
    }

    /// The lengths in bytes of the next line and of what ends it: LF, CR, CR LF or nothing.
    pub fn measure_line(
        &mut self,
        room: usize,
        interrupts: &Interrupter,
    ) -> Result<(usize, usize), Failure> {
        let mut length = 0;
        loop {
            let unseen = &self.ahead()[length..];
            let stride = &unseen[..unseen.len().min(STRIDE)];
            let passed = stride.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
            length += passed;
            if passed == STRIDE {
                interrupts.take()?;
                continue;
            }
            match self.ahead().get(length).copied() {
                Some(b'\n') => return Ok((length, 1)),
                Some(_) => {
                    let linefeed = self.character_at(length + 1, room)? == Some('\n');
                    return Ok((length, 1 + usize::from(linefeed)));
                }
                None if !self.fetch(room)? => return Ok((length, 0)),
                None => {}
            }
        }
    }

    /// Whether a byte, a character or the end can be read without waiting.
    pub fn is_ready(&mut self, room: usize) -> Result<bool, Failure> {
        while self.ahead().is_empty() {
            let Some((source, buffer)) = self.prepare_fetch(room)? else { break };
            if !source.read_onto(buffer)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The event to wait for, if reading a byte or a character would wait and there is such an event.
    pub fn event(&mut self) -> Result<Option<usize>, Failure> {
        if self.source.as_ref().is_none_or(|source| source.stream.is_blocking()) {
            return Ok(None);
        }
        // This fetches only into an empty buffer, so it needs no limit.
        let readiness = self.is_ready(usize::MAX);
        let source = self.source.as_mut().expect("that has just been checked");
        match readiness {
            Ok(true) => {}
            Ok(false) => return source.stream.event(&source.waits).map(Some),
            Err(failure) if failure.is_file_error() => source.failure = Some(failure),
            Err(failure) => return Err(failure),
        }
        Ok(None)
    }

    /// Reads from the source once, unless it has ended.
    #[cold]
    fn fetch(&mut self, room: usize) -> Result<bool, Failure> {
        let Some((source, buffer)) = self.prepare_fetch(room)? else { return Ok(false) };
        while !source.read_onto(buffer)? {
            source.stream.wait(&source.waits)?;
        }
        Ok(true)
    }

    /// Drops what has been consumed. Gives the source and the buffer, unless the source has ended.
    fn prepare_fetch(
        &mut self,
        room: usize,
    ) -> Result<Option<(&mut Source, &mut Vec<u8>)>, Failure> {
        let Some(source) = self.source.as_mut().filter(|source| !source.has_ended) else {
            return Ok(None);
        };
        self.buffer.to_mut().drain(..std::mem::take(&mut self.consumed));
        let growth = if source.decoder.is_some() { size_of::<char>() } else { 1 };
        if self.buffer.len() > room / growth {
            return Err(Failure::out_of_memory());
        }
        Ok(Some((source, self.buffer.to_mut())))
    }
}

impl Source {
    /// Gives false if nothing has come yet.
    fn read_onto(&mut self, buffer: &mut Vec<u8>) -> Result<bool, Failure> {
        // One operation may fetch without end. It has consumed nothing yet, so it can stop here.
        if !buffer.is_empty() {
            self.waits.interrupts.take()?;
        }
        self.failure.take().map_or(Ok(()), Err)?;
        let Some(count) = self.stream.read(&mut self.chunk).transpose() else { return Ok(false) };
        self.stream.wake_readers(&self.waits);
        match count? {
            Ok(count) => self.decode_onto(buffer, count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                self.waits.interrupts.take()?
            }
            Err(error) => return Err(file_error(explain("read", &self.name, error))),
        }
        Ok(true)
    }

    /// Takes the first `count` bytes of the chunk. None at all means the end.
    fn decode_onto(&mut self, buffer: &mut Vec<u8>, count: usize) {
        let mut bytes = &self.chunk[..count];
        let last = bytes.is_empty();
        self.has_ended = last;
        let Some(decoder) = &mut self.decoder else {
            return buffer.extend_from_slice(bytes);
        };
        let start = buffer.len();
        let most = decoder.max_utf8_buffer_length(bytes.len());
        buffer.resize(start + most.expect("a chunk is small"), 0);
        let mut end = start;
        loop {
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut buffer[end..], last);
            (bytes, end) = (&bytes[read..], end + written);
            if result == DecoderResult::InputEmpty {
                break;
            }
            buffer[end..][..MALFORMED.len()].copy_from_slice(&MALFORMED);
            end += MALFORMED.len();
            self.violated = Some(decoder.encoding());
        }
        buffer.truncate(end);
        self.lines_decoded += count_lines(&buffer[start..]);
        if last {
            // A decoder serves only until the end, and a terminal can be read past that.
            *decoder = UTF_8.new_decoder_without_bom_handling();
        }
    }

    /// `rest` is all that has been decoded from the fault on.
    #[cold]
    fn not_in(&self, encoding: &'static Encoding, rest: &[u8]) -> Failure {
        let (name, line) = (&self.name, self.lines_decoded - count_lines(rest) + 1);
        let message = format!("{name} is not valid {} text, at line {line}", encoding.name());
        Failure::new(ErrorKind::File, message, &[])
    }
}

fn count_lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}
