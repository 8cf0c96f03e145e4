//! `daybook schema`. Built-in schemas are in this binary, so they need no node.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use daybook_client::limits::REQUEST_BYTES_MAX;
use daybook_client::{CheckSchema, Code, GetSchema, ListSchemas, Problem, RegisterSchema, SchemaCheck};
use daybook_events::schema::Schema;
use daybook_events::{Codec, built_in_schemas};
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::input::Text;
use crate::output::{self, Card, List, Row};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List the space's own schemas, and then the built-in ones
    List {
        /// Only the built-in ones, which need no node
        #[arg(long, conflicts_with = "custom")]
        built_in: bool,
        /// Only the space's own
        #[arg(long)]
        custom: bool,
    },
    /// Print a schema
    Show {
        /// A built-in schema, such as task_created, or one of the space's own
        name: String,
        /// Which version [default: the newest]
        #[arg(long, value_name = "NUMBER")]
        version: Option<u32>,
    },
    /// Tell whether a file could be a schema's next version; exits with 1 if not
    Check(Candidate),
    /// Define a type of custom event, or give it a new version
    #[command(alias = "add")]
    Register(Candidate),
}

#[derive(Args)]
pub struct Candidate {
    /// The schema's name
    name: String,
    /// An Avro schema, or `-` for stdin
    file: PathBuf,
}

impl Verb {
    pub async fn run(self, context: &Context) -> Result<(), Failure> {
        match self {
            Self::List { built_in, custom } => list(context, built_in, custom).await,
            Self::Show { name, version } => show(context, name, version).await,
            Self::Check(Candidate { name, file }) => {
                let (schema, versions) = (read(&file)?, built_in(&name));
                if versions.is_empty() {
                    context.read(CheckSchema::builder().name(name).schema(schema).build(), verdict).await
                } else {
                    context.answer(&check_built_in(&name, &versions, &schema)?, verdict)
                }
            }
            Self::Register(Candidate { name, file }) => {
                let request = RegisterSchema::builder().name(name).schema(read(&file)?).build();
                context
                    .write(request, |it| {
                        Card::new(format!("registered as version {} of {}", it.version, it.name))
                    })
                    .await
            }
        }
    }
}

#[derive(Serialize)]
struct Listed {
    name: String,
    version: u32,
    built_in: bool,
}

impl Row for Listed {
    const HEADINGS: &[&str] = &["NAME", "VERSION", "KIND"];

    fn cells(&self) -> Vec<String> {
        let kind = if self.built_in { "built-in" } else { "custom" };
        vec![self.name.clone(), self.version.to_string(), kind.into()]
    }
}

async fn list(context: &Context, is_built_in_only: bool, is_custom_only: bool) -> Result<(), Failure> {
    let (mut rows, mut seq) = (Vec::new(), 0);
    let has_no_node =
        || context.global.url.is_none() && !context.global.data_dir().join("client.json").exists();
    if !is_built_in_only && !is_custom_only && has_no_node() {
        output::note("note: no node is running, so these are only the built-in schemas");
    } else if !is_built_in_only {
        let mut call = context.reading(ListSchemas::default())?;
        loop {
            let page = call.clone().await?;
            rows.extend(page.items.into_iter().map(|it| Listed {
                name: it.name,
                version: it.version,
                built_in: false,
            }));
            seq = page.seq;
            let Some(next) = page.next else { break };
            call = call.cursor(next);
        }
    }
    if !is_custom_only {
        let all = Vec::from_iter(built_in_schemas().into_iter().map(Codec::name_and_version));
        let newest = all.chunk_by(|left, right| left.0 == right.0).filter_map(<[_]>::last);
        rows.extend(newest.map(|&(name, version)| Listed { name: name.into(), version, built_in: true }));
    }
    let mut list = List::new(context.global.json);
    list.extend(&rows)?;
    list.finish(None, seq)
}

async fn show(context: &Context, name: String, wanted: Option<u32>) -> Result<(), Failure> {
    let versions = built_in(&name);
    let shown = if versions.is_empty() {
        json!(context.reading(GetSchema::builder().name(name).maybe_version(wanted).build())?.await?)
    } else {
        let codec =
            versions.iter().rfind(|codec| wanted.is_none_or(|wanted| codec.name_and_version().1 == wanted));
        let codec = codec.ok_or_else(|| {
            Failure::refused(
                format!("{name} has no such version"),
                format!("its newest is {}", versions.len()),
            )
        })?;
        let (version, schema) = (codec.name_and_version().1, parse(codec.name, codec.text.as_bytes())?);
        json!({"name": name, "version": version, "fingerprint": codec.fingerprint, "schema": schema})
    };
    if context.global.json { output::json(&shown) } else { output::indented_json(&shown["schema"]) }
}

/// Oldest first.
fn built_in(name: &str) -> Vec<&'static Codec> {
    built_in_schemas().into_iter().filter(|codec| codec.name_and_version().0 == name).collect()
}

fn check_built_in(name: &str, versions: &[&Codec], json: &Value) -> Result<SchemaCheck, Failure> {
    let invalid =
        |misfit| Failure::refused(format!("it is not an Avro record's schema: {misfit}"), "correct it");
    let (schema, check) = (Schema::parse(json).map_err(invalid)?, SchemaCheck::builder().name(name));
    for codec in versions {
        let (version, old) = (codec.name_and_version().1, parse(codec.name, codec.text.as_bytes())?);
        if old == *json {
            return Ok(check.version(version).registered(true).build());
        }
        schema.check_reads(&Schema::parse(&old).map_err(invalid)?).map_err(|misfit| {
            let detail = format!("the schema cannot read version {version} of {name}: {misfit}");
            let hint = "give a new field a default, and keep an old name in `aliases`";
            let problem = Problem::new(Code::IncompatibleSchema, detail, hint);
            Failure::Problem(Exit::Refused, problem.about(&format!("schema{}", misfit.path)).into())
        })?;
    }
    Ok(check.version(versions.len() as u32 + 1).registered(false).build())
}

fn verdict(check: &SchemaCheck) -> Card {
    let tense = if check.registered { "it is already" } else { "it would be" };
    Card::new(format!("compatible: {tense} version {} of {}", check.version, check.name))
}

fn read(file: &Path) -> Result<Value, Failure> {
    if file.as_os_str() == "-" {
        return parse("stdin", Text::from("-".to_owned()).read()?.as_bytes());
    }
    let (name, mut bytes) = (file.display().to_string(), Vec::new());
    let size = std::fs::File::open(file)
        .and_then(|file| file.take(REQUEST_BYTES_MAX as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::refused(format!("cannot read {name}: {error}"), "check the path"))?;
    if size > REQUEST_BYTES_MAX {
        return Err(Failure::refused(format!("{name} has over {REQUEST_BYTES_MAX} bytes"), "give a schema"));
    }
    parse(&name, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
}

fn parse(name: &str, bytes: &[u8]) -> Result<Value, Failure> {
    serde_json::from_slice(bytes).map_err(|error| {
        Failure::refused(format!("{name} is not JSON: {error}"), "give an Avro schema (.avsc)")
    })
}
