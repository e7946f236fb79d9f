//! `define-record-type`, rewritten to plain definitions over the `%record` primitives.

use rustc_hash::FxHashMap;

use super::Result;
use super::derived::Builder;
use super::form::{Form, Identifier, Kind};
use super::keyword::Keyword;
use crate::datum::Shape;

struct Field<'a> {
    name: &'a Form,
    accessor: Option<&'a Form>,
    modifier: Option<&'a Form>,
}

struct RecordType<'a> {
    /// The variable through which the procedures reach the type.
    descriptor: Form,
    fields: Vec<Field<'a>>,
    indices: FxHashMap<&'a Identifier, usize>,
}

/// If the type's name is `redefinable`, the record's procedures reach the type through a hidden
/// variable, so that they still work after the name is redefined.
pub fn definitions(form: &Form, redefinable: bool) -> Result<Form> {
    let keyword = Keyword::DefineRecordType;
    let [name, constructor, predicate, fields @ ..] = keyword.operands(form)? else {
        return Err(keyword.malformed(form));
    };
    let build = Builder(form.span());
    let identifier = name.expect_identifier()?;
    let name_is_taken = constructor.head().or(constructor.identifier()) == Some(identifier);
    let hidden = redefinable || name_is_taken;
    let descriptor = if hidden { build.name(identifier.name().as_str()) } else { name.clone() };
    let record = RecordType::new(descriptor.clone(), fields)?;

    let field_names = build.list(record.fields.iter().map(|field| field.name.clone()));
    let make = build.call("%make-record-type", [build.quote(name), build.quote(&field_names)]);
    let mut definitions = vec![build.call("define", [descriptor.clone(), make])];
    if hidden && !name_is_taken {
        definitions.push(build.call("define", [name.clone(), descriptor.clone()]));
    }
    if !is_false(constructor) {
        definitions.push(record.constructor(constructor)?);
    }
    if !is_false(predicate) {
        let object = build.name("object");
        let test = build.call("%record?", [object.clone(), descriptor]);
        definitions.push(procedure(predicate, vec![object], test));
    }
    for (index, field) in record.fields.iter().enumerate() {
        definitions.extend(field.accessor.map(|name| record.accessor(name, index)));
        definitions.extend(field.modifier.map(|name| record.modifier(name, index)));
    }
    Ok(build.call("begin", definitions))
}

impl<'a> RecordType<'a> {
    fn new(descriptor: Form, specifications: &'a [Form]) -> Result<Self> {
        let (mut fields, mut indices) = (Vec::new(), FxHashMap::default());
        for specification in specifications {
            let field = match specification.parts() {
                ([], Some(name)) => Field { name, accessor: None, modifier: None },
                ([name, rest @ ..], None) if rest.len() <= 2 => {
                    Field { name, accessor: rest.first(), modifier: rest.get(1) }
                }
                _ => return Err(specification.expected("a field (name accessor [modifier])")),
            };
            let name = field.name.expect_identifier()?;
            if indices.insert(name, fields.len()).is_some() {
                return Err(field.name.error(format!("there are two fields `{}`", name.name())));
            }
            fields.push(field);
        }
        Ok(Self { descriptor, fields, indices })
    }

    /// A bare name for `specification` takes every field.
    fn constructor(&self, specification: &Form) -> Result<Form> {
        let build = Builder(specification.span());
        let (name, taken): (_, Vec<&Form>) = match specification.parts() {
            ([], Some(name)) => (name, self.fields.iter().map(|field| field.name).collect()),
            ([name, taken @ ..], None) => (name, taken.iter().collect()),
            _ => return Err(specification.expected("a constructor (name field ...)")),
        };
        let mut parameters = Vec::new();
        let mut values = vec![None; self.fields.len()];
        for field in taken {
            let identifier = field.expect_identifier()?;
            let fault = |fault| field.error(format!("`{}` {fault}", identifier.name()));
            let index = self.indices.get(identifier).ok_or_else(|| fault("is not a field"))?;
            let parameter = build.name(identifier.name().as_str());
            if values[*index].replace(parameter.clone()).is_some() {
                return Err(fault("is bound twice"));
            }
            parameters.push(parameter);
        }
        let values = values.into_iter().map(|value| value.unwrap_or_else(|| build.unspecified()));
        let make = build.call("%record", [self.descriptor.clone()].into_iter().chain(values));
        Ok(procedure(name, parameters, make))
    }

    fn accessor(&self, name: &Form, index: usize) -> Form {
        let build = Builder(name.span());
        let (record, descriptor) = (build.name("record"), self.descriptor.clone());
        let operands = [record.clone(), descriptor, build.integer(index), build.quote(name)];
        procedure(name, vec![record], build.call("%record-ref", operands))
    }

    fn modifier(&self, name: &Form, index: usize) -> Form {
        let build = Builder(name.span());
        let (record, value) = (build.name("record"), build.name("value"));
        let (descriptor, index) = (self.descriptor.clone(), build.integer(index));
        let operands = [record.clone(), descriptor, index, value.clone(), build.quote(name)];
        procedure(name, vec![record, value], build.call("%record-set!", operands))
    }
}

fn procedure(name: &Form, parameters: Vec<Form>, body: Form) -> Form {
    let build = Builder(name.span());
    build.call("define", [build.list([name.clone()].into_iter().chain(parameters)), body])
}

fn is_false(form: &Form) -> bool {
    matches!(form.kind(), Kind::Atom(Shape::Boolean(false)))
}
