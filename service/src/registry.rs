//! Every operation. One line here gives it its access check, its route and its OpenAPI entry.

use std::sync::{Arc, LazyLock};

use daybook_api::*;
use daybook_events::{RecordsServed, ServedItem};
use daybook_rules::{Context, Paging, Query, list_for_backup};
use futures_util::future::BoxFuture;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;

use crate::access::Access;
use crate::fields::Shape;
use crate::read::{Read, of_ledger, read};
use crate::write::write;
use crate::{Node, audit, claim, recall};

pub fn operations() -> &'static [Registered] {
    static OPERATIONS: LazyLock<Vec<Registered>> = LazyLock::new(|| {
        vec![
            write::<CreateSpace>(),
            read::<ListSpaces>(),
            Read::new(status).register(),
            read::<GetDigest>(),
            read::<GetActivity>(),
            read::<CountTasks>(),
            read::<ListEvents>(),
            read::<ListChanges>(),
            read::<ListVoidCommits>(),
            Read::new(set_aside).spanning(|_| true).register(),
            Read::new(audit::seal).register(),
            Read::new(audit::prove_inclusion).register(),
            Read::new(audit::prove_consistency).register(),
            Read::new(audit::export_header).register(),
            Read::new(audit::export_commits).register(),
            audit::start_verification().without_past(),
            Read::new(audit::verification).register().without_past(),
            write::<CreateToken>(),
            read::<ListTokens>(),
            write::<RevokeToken>(),
            read::<GetCaller>(),
            write::<CreateTask>(),
            read::<ListTasks>(),
            read::<GetTask>(),
            write::<UpdateTask>(),
            write::<ClaimTask>(),
            claim::across(),
            write::<RenewClaim>(),
            write::<ReleaseTask>(),
            write::<CompleteTask>(),
            write::<AddComment>(),
            read::<ListComments>(),
            write::<SaveCheckpoint>(),
            read::<ListCheckpoints>(),
            write::<DeclareEffect>(),
            write::<ResolveEffect>(),
            read::<ListEffects>(),
            write::<RequestApproval>(),
            read::<ListApprovals>(),
            write::<GrantApproval>(),
            write::<DenyApproval>(),
            read::<ListRuns>(),
            read::<GetRun>(),
            write::<HandOff>(),
            read::<ListHandoffs>(),
            read::<ListServed>(),
            read::<ListRecipients>(),
            read::<GetUsage>(),
            write::<LogProgress>(),
            read::<ListProgress>(),
            read::<GetProgress>(),
            write::<SaveFinding>(),
            Read::<ListFindings>::query().inheritable(|query| query.inherited).register(),
            Read::<GetFinding>::query().inheritable(|query| query.inherited).register(),
            read::<ListFindingVersions>(),
            write::<RetractFinding>(),
            write::<RevertFinding>(),
            write::<ApproveFinding>(),
            write::<RejectFinding>(),
            write::<SaveContext>(),
            write::<SaveSkill>(),
            write::<SaveSource>(),
            write::<SaveArtifact>(),
            Read::<ListDocuments>::query().inheritable(|query| query.inherited).register(),
            Read::<GetDocument>::query()
                .inheritable(|query| query.inherited)
                .logged(served_document)
                .register(),
            read::<ListDocumentVersions>(),
            read::<ListPassages>(),
            write::<RetractDocument>(),
            write::<RevertDocument>(),
            write::<ApproveDocument>(),
            write::<RejectDocument>(),
            write::<StoreChunk>(),
            Read::<ReadChunk>::query().inheritable(|query| query.inherited).register(),
            write::<RecordCorrection>(),
            read::<ListCorrections>(),
            write::<AddLink>(),
            write::<RemoveLink>(),
            read::<ListLinks>(),
            write::<AppendMessages>(),
            read::<ListMessages>(),
            read::<ReadMessageChunk>(),
            write::<PopMessage>(),
            write::<RemoveMessages>(),
            write::<ClearThread>(),
            read::<ListThreads>(),
            read::<GetRecord>(),
            recall::search(),
            recall::recall(),
            read::<ListReviews>(),
            read::<GetPolicy>(),
            write::<SetPolicy>(),
            write::<RegisterSchema>(),
            read::<ListSchemas>(),
            read::<GetSchema>(),
            read::<CheckSchema>(),
            write::<EmitEvent>(),
            read::<GetFeatureLevel>(),
            write::<RaiseFeatureLevel>(),
            write::<Erase>(),
            read::<ListErasures>(),
            read::<GetErasure>(),
            read::<ListErasedEvents>(),
            write::<PlaceHold>(),
            read::<ListHolds>(),
            write::<ReleaseHold>(),
            Read::new(crate::rebuild::start).register().without_past(),
            Read::new(crate::rebuild::get).register().without_past(),
            Read::new(crate::rebuild::cancel).register().without_past(),
            Read::new(crate::rebuild::switch_back).register().without_past(),
            Registered { is_for_trouble: true, ..of_ledger(crate::status::get) },
            of_ledger(crate::secret::open_epoch),
            of_ledger(crate::copies::start),
            of_ledger(crate::copies::read),
            of_ledger(crate::copies::end),
            of_ledger(crate::backup::cut),
            of_ledger(crate::backup::records),
            Read::<ListBackupErasures>::new(|_, _, context, paging| list_for_backup(context, paging))
                .register(),
        ]
    });
    &OPERATIONS
}

fn status(node: &Node, _: &GetStatus, context: &Context, _: &Paging) -> Result<SpaceStatus, Problem> {
    Ok(SpaceStatus::builder()
        .seq(context.view.head.seq)
        .stored_bytes(context.view.head.stored_bytes)
        .embedding_backlog(node.libraries.serving().embedding_backlog(&context.view))
        .build())
}

fn set_aside(
    node: &Node,
    query: &ListSetAside,
    context: &Context,
    paging: &Paging,
) -> Result<Page<SetAsideRecord>, Problem> {
    node.partitions.check_all()?;
    query.answer(context, paging)
}

fn served_document(query: &GetDocument, document: &Document, space: &str) -> Option<(String, RecordsServed)> {
    let item = ServedItem { space: Some(space.into()), id: document.id.clone(), version: document.version };
    Some((query.run.clone()?, RecordsServed { via: daybook_events::ServedVia::Read, items: vec![item] }))
}

type Replying<'a> = BoxFuture<'a, Result<Vec<u8>, Problem>>;
pub(crate) type Handler =
    dyn for<'a> Fn(&'a Arc<Node>, Access, Option<&'a str>, Fields) -> Replying<'a> + Send + Sync;

pub struct Registered {
    pub route: Route,
    pub shape: Shape,
    pub reply_schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) handler: Box<Handler>,
    /// It is wanted most when the log is away or the node has no room, so it waits for neither.
    pub(crate) is_for_trouble: bool,
}

impl Registered {
    /// `at` is then refused like any unknown field, and is left out of OpenAPI.
    pub(crate) fn without_past(mut self) -> Self {
        self.shape.properties.shift_remove("at");
        self
    }
}

pub(crate) fn register<O: Operation>(handler: Box<Handler>) -> Registered {
    let shape = Shape::default().with::<O>();
    let shape = match O::ROUTE.style {
        Style::Write => shape.with::<WriteOptions>(),
        Style::List => shape.with::<PageOptions>().with::<ReadOptions>(),
        _ => shape.with::<ReadOptions>(),
    };
    let reply_schema = SchemaGenerator::subschema_for::<O::Reply>;
    Registered { route: O::ROUTE, shape, reply_schema, handler, is_for_trouble: false }
}

pub(crate) fn json(reply: &impl Serialize) -> Result<Vec<u8>, Problem> {
    serde_json::to_vec(reply).map_err(|_| bug("the reply is not JSON"))
}

pub(crate) fn bug(detail: &str) -> Problem {
    Problem::new(Code::Internal, detail, "please report this as a bug")
}

/// Runs work that may scan, or wait for a disk, off the async workers.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(bug("the work failed unexpectedly")))
}
