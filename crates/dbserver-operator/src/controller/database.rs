//! MySQLDatabase.

use std::{collections::BTreeSet, ops::ControlFlow, sync::Arc};

use operator_core::{ConditionType, Events, Failure, Outcome, Pass, Progress, Reconciler};

use super::{Context, FINALIZER};
use crate::{
    api::{DeletionPolicy, Dependent, MySQLDatabase},
    sql::{
        databases::{self, Encoding},
        owners::{Adoption, Claim},
    },
};

const KIND: &str = "database";

pub struct Databases(pub Arc<Context>);

impl Reconciler for Databases {
    type Object = MySQLDatabase;
    const STEPS: &[ConditionType] = &[];
    const FINALIZER: Option<&str> = Some(FINALIZER);
    const EVENTS: Events = Events::OnFailure;

    async fn apply(&self, pass: &mut Pass<MySQLDatabase>) -> Outcome {
        let session = &mut match self.0.connect(pass).await {
            ControlFlow::Continue(connected) => connected.session,
            ControlFlow::Break(outcome) => return outcome,
        };
        let (database, owner) = (pass.object(), pass.key().clone());
        let (spec, generation) = (&database.spec, database.metadata.generation);
        let name = &session.dialect().fold(database.database_name());
        let claim = Claim::new(KIND, name, &owner);
        if databases::is_system(name) {
            return Err(claim.conflict("is a system database; choose another name"));
        }

        let found = databases::find(session, name).await?;
        let mark = claim.read(session).await?;
        let adoption = Adoption::new(spec.adopt, generation, pass.status.owned_generation);
        claim.judge(mark.as_ref(), found.is_some() && mark.is_none(), adoption)?;
        let mut wanted = Encoding {
            character_set: spec.character_set.clone(),
            collation: spec.collation.clone(),
        };
        if !found.as_ref().is_some_and(|it| wanted.is_met_by(it)) {
            wanted = wanted.as_spelled_by(session).await?;
        }

        (claim.record(session, mark.as_ref(), &BTreeSet::new())).await?;
        match found {
            Some(found) if wanted.is_met_by(&found) => {}
            Some(_) => drop(databases::alter(session, name, &wanted).await?),
            None => {
                if let Err(error) = databases::create(session, name, &wanted).await {
                    // A mark on nothing would pass for a mark on whatever someone makes there.
                    if error.code().is_some() && mark.is_none() {
                        claim.release(session).await?;
                    }
                    return Err(error.into());
                }
            }
        }
        pass.status.owned_generation = generation;
        Ok(Progress::Done)
    }

    async fn cleanup(&self, pass: &mut Pass<MySQLDatabase>) -> Outcome {
        let database = pass.object();
        if database.spec.deletion_policy == DeletionPolicy::Delete
            && let Err(failure) = self.drop_database(pass).await
        {
            // Unlike a user, it is not dropped later: by then someone may want the data.
            let (why, name) = (
                self.0.give_up(&*database, failure)?,
                database.database_name(),
            );
            let cure = format!("if that server still exists, drop the database {name} by hand");
            self.0.warn_of_leftover(&*database, &why, &cure);
        }
        Ok(Progress::Done)
    }
}

impl Databases {
    async fn drop_database(&self, pass: &Pass<MySQLDatabase>) -> Result<(), Failure> {
        let Some(mut session) = self.0.connect_to_clean_up(pass).await? else {
            return Ok(());
        };
        let name = &session.dialect().fold(pass.object().database_name());
        let claim = Claim::new(KIND, name, pass.key());
        let has_owned = pass.object().has_owned();
        if claim.held(&mut session, has_owned).await?.is_some() {
            databases::remove(&mut session, name).await?;
            claim.release(&mut session).await?;
        }
        Ok(())
    }
}
