//! Signed queries, transfers, updates and NOTIFY to one server.

use hickory_proto::op::{Message, OpCode, ResponseCode};
use k8s_openapi::jiff::Timestamp;
use operator_core::Leadership;
use zone_data::{Name, Rdata, Serial, SetKey, Soa, Type, Zone};

use super::{
    Error, Framed, TsigKey, message,
    reply::{Answer, Reply, Verifier},
};
use crate::plan::Edit;

const AXFR: Type = Type(252);
/// Bounds the memory that one zone on someone else's server can take.
const MOST_RECORDS: usize = 1_000_000;
/// Signing adds up to five records to each, with two algorithms. This only ends an endless transfer.
const MOST_SENT_PER_RECORD: usize = 10;

/// Connects on first use, and again after any failure or cancellation.
pub struct Dns {
    address: String,
    key: Option<TsigKey>,
    idle: Option<Framed<2>>,
    /// A transfer fails if its snapshot would hold more.
    pub most_records: Option<usize>,
}

/// A whole zone at one serial.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub soa: Soa,
    pub soa_ttl: u32,
    /// All but the SOA and what signing makes.
    pub records: Zone,
    /// When the first signature expires, in Unix time. `None` if the zone is not signed.
    pub first_expiry: Option<u32>,
}

/// A request whose replies are still to be read.
struct Exchange {
    connection: Framed<2>,
    verifier: Option<Verifier>,
}

impl Dns {
    /// The most bytes of edits in one update. A message holds 65,535, its signature included.
    pub const UPDATE_BYTES: usize = 64_000;

    /// `address` is `host:port`.
    pub fn new(address: String, key: TsigKey) -> Self {
        Self {
            key: Some(key),
            ..Self::unsigned(address)
        }
    }

    /// For reading from a server that goes by the client's address. Replies are taken on trust.
    pub fn unsigned(address: String) -> Self {
        Self {
            address,
            key: None,
            idle: None,
            most_records: Some(MOST_RECORDS),
        }
    }

    /// The server's own records of this name and type; `None` if it does not serve their zone.
    pub async fn lookup(&mut self, name: &Name, type_: Type) -> Result<Option<Vec<Rdata>>, Error> {
        let reply = self
            .ask(message::question(OpCode::Query, name, type_)?)
            .await?;
        let asked = reply
            .answers
            .into_iter()
            .filter(|answer| answer.key == (name.clone(), type_));
        Ok(reply
            .authoritative
            .then(|| asked.map(|answer| answer.value).collect()))
    }

    /// `None` if the server does not serve the zone, or has not loaded it yet.
    pub async fn serial(&mut self, zone: &Name) -> Result<Option<Serial>, Error> {
        let values = self.lookup(zone, Type::SOA).await?.unwrap_or_default();
        Ok(values.first().and_then(Soa::read).map(|soa| soa.serial))
    }

    /// Succeeds only if the transfer ends with the SOA that it began with.
    pub async fn transfer(&mut self, zone: &Name) -> Result<Snapshot, Error> {
        self.transfer_with_signing(zone, |_, _| {}).await
    }

    /// Also hands the records that signing makes, which a snapshot leaves out, to `signing`.
    pub async fn transfer_with_signing(
        &mut self,
        zone: &Name,
        mut signing: impl FnMut(SetKey, Rdata),
    ) -> Result<Snapshot, Error> {
        let mut exchange = self
            .send(message::question(OpCode::Query, zone, AXFR)?)
            .await?;
        let mut opening: Option<(Soa, u32)> = None;
        let (mut records, mut first_expiry) = (Zone::default(), None::<u32>);
        let (most, mut kept, mut sent) = (self.most_records.unwrap_or(usize::MAX), 0, 0);
        'transfer: while sent / MOST_SENT_PER_RECORD <= most {
            let reply = exchange.receive().await?.succeeded()?;
            sent += reply.answers.len().max(1);
            for Answer {
                key: (name, type_),
                ttl,
                value,
            } in reply.answers
            {
                let soa = Soa::read(&value).filter(|_| type_ == Type::SOA && name == *zone);
                match (soa, &opening) {
                    (Some(soa), None) => opening = Some((soa, ttl)),
                    (Some(soa), Some((first, soa_ttl))) if soa == *first => {
                        self.idle = Some(exchange.connection);
                        return Ok(Snapshot {
                            soa,
                            soa_ttl: *soa_ttl,
                            records,
                            first_expiry,
                        });
                    }
                    (Some(_), _) | (_, None) => return Err(Error::protocol("a misplaced SOA")),
                    _ if type_ == Type::RRSIG => {
                        first_expiry = first_expiry.into_iter().chain(expiry(&value)).min();
                        signing((name, type_), value);
                    }
                    _ if type_.is_made_by_signing() => signing((name, type_), value),
                    _ if kept == most => break 'transfer,
                    _ => {
                        kept += 1;
                        records.add(&name, type_, ttl, value);
                    }
                }
            }
        }
        Err(Error::protocol(format!("over {most} records")))
    }

    /// Carries out all of `edits`, or none.
    pub async fn update(
        &mut self,
        zone: &Name,
        edits: &[Edit],
        leadership: &Leadership,
    ) -> Result<(), Error> {
        // hickory would cut an oversized message short instead of refusing it.
        if edits.iter().map(Edit::size).sum::<usize>() > Self::UPDATE_BYTES {
            return Err(Error::Refused(
                "that the change is too large for one update".to_owned(),
            ));
        }
        if !leadership.is_held() {
            return Err(Error::NotLeader);
        }
        self.ask(message::update(zone, edits)?)
            .await?
            .succeeded()
            .map(drop)
    }

    /// Asks a secondary to check the zone now. One that does not know the zone ignores this.
    pub async fn notify(&mut self, zone: &Name) -> Result<(), Error> {
        let mut notify = message::question(OpCode::Notify, zone, Type::SOA)?;
        notify.metadata.authoritative = true;
        self.ask(notify).await.map(drop)
    }

    async fn ask(&mut self, request: Message) -> Result<Reply, Error> {
        let mut exchange = self.send(request).await?;
        let reply = exchange.receive().await?;
        self.idle = Some(exchange.connection);
        Ok(reply)
    }

    async fn send(&mut self, mut request: Message) -> Result<Exchange, Error> {
        let now = Timestamp::now().as_second().unsigned_abs();
        let sign = |key: &TsigKey| {
            let signer = key.signer()?;
            request.finalize(&signer, now).map_err(Error::protocol)?;
            let signature = request.signature().map(|record| record.data.mac.clone());
            Ok(Verifier::new(signer, signature.unwrap_or_default()))
        };
        let verifier = self.key.as_ref().map(sign).transpose()?;
        let mut connection = match self.idle.take() {
            Some(connection) => connection,
            None => Framed::connect(&self.address).await?,
        };
        connection
            .send(&request.to_vec().map_err(Error::protocol)?)
            .await?;
        Ok(Exchange {
            connection,
            verifier,
        })
    }
}

impl Exchange {
    async fn receive(&mut self) -> Result<Reply, Error> {
        let message = self.connection.receive().await?;
        let reply = Reply::read(&message).ok_or_else(|| Error::protocol("malformed"))?;
        if self
            .verifier
            .as_mut()
            .is_none_or(|it| it.accepts(&message, &reply))
        {
            return Ok(reply);
        }
        // A server cannot sign its complaint about a key that it does not share, or about a
        // request that it could not read.
        if reply.code == ResponseCode::NotAuth {
            return Err(Error::KeyRejected);
        }
        reply
            .succeeded()
            .and(Err(Error::protocol("a bad signature")))
    }
}

fn expiry(signature: &Rdata) -> Option<u32> {
    Some(u32::from_be_bytes(
        *signature.wire().get(8..)?.first_chunk()?,
    ))
}
