//! `import` and `export` against BIND's own tools, a live server and the operator.

use std::{collections::BTreeSet, path::Path};

use anyhow::ensure;
use bind9_operator::named::Purpose;
use serde_json::json;
use testkit::{eventually, parse_manifests, repository_path, run, try_run};

use crate::{
    fixture::{BINARY, Rig, dig_with, example, manifest, nsupdate, temporary_file, transfer},
    named::{Named, example_key},
};

const IMPORT: [&str; 6] = [
    BINARY,
    "import",
    "--zone",
    "example.com",
    "--cluster",
    "dns",
];

/// With the example, every supported type, and the spellings that are easiest to get wrong.
const ODDITIES: &str = r#"
afs AFSDB 1 WWW
cert CERT PGP 0 RSASHA256 ( YWJj ZGVm )
old DNAME Example.NET.
old TXT beside
hidden.old A 192.0.2.8
dhcp DHCID AAIBY2/AuCccgoJbsaxcQc9TUapptP69lOjxfNuVAA2kjEA=
lab DS 1 ECDSAP256SHA256 SHA-1 ( 00112233445566778899 aabbccddeeff00112233 )
hidden.lab TXT "below a delegation"
box HINFO "x86 64" Linux
@ HTTPS 1 . port=8443 alpn="h2,h3" ipv6hint=2001:db8::1
kx KX 10 www
sip NAPTR 1 2 "u" "E2U+sip" "!^(.*)$!sip:\\1@example.com!" .
key OPENPGPKEY YWJj
_ipp._tcp PTR Front\032Desk._ipp._tcp
@ RP first\.last.example.com. .
mime SMIMEA 3 0 0 abcd
spf SPF "v=spf1 -all"
ssh SSHFP 4 1 00112233445566778899aabbccddeeff00112233
_svc SVCB 0 www
_443._tcp.www TLSA 3 1 0 abcd
uri URI 1 2 "https://example.com/?a=b;c"
text 0 TXT "it's" "\"quoted\" \\ café\009" ""
text 0 TXT " #: [padded] "
no TXT null
010 TYPE1 \# 4 C0000207
www.example.com A 192.0.2.9
nomail MX 0 .
"#;

/// The records that `named-compilezone` reads from a file, and apart from them its serial.
async fn compile(path: &Path) -> (BTreeSet<String>, u32) {
    let (directory, file) = (
        path.parent().unwrap().to_str().unwrap(),
        path.to_str().unwrap(),
    );
    let quiet = [
        "named-compilezone",
        "-i",
        "none",
        "-k",
        "ignore",
        "-n",
        "ignore",
        "-m",
        "ignore",
        "-r",
        "ignore",
    ];
    let printed = run(&[
        &quiet[..],
        &["-w", directory, "-o", "-", "example.com", file],
    ]
    .concat())
    .await;
    let (mut records, mut serial) = (BTreeSet::new(), 0);
    for line in printed.lines().filter(|line| line.contains("IN ")) {
        // Letter case counts only between quotes, and in Base64.
        let (head, quoted) = line.split_at(line.find('"').unwrap_or(line.len()));
        let fold = |word: &str| {
            if word.ends_with('.') {
                word.to_lowercase()
            } else {
                word.to_owned()
            }
        };
        let mut words: Vec<_> = head.split_whitespace().map(fold).collect();
        if words[3] == "SOA" {
            serial = words.remove(6).parse().unwrap();
        }
        records.insert(format!("{} {quoted}", words.join(" ")));
    }
    (records, serial)
}

async fn compile_text(text: &str) -> (BTreeSet<String>, u32) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    compile(file.path()).await
}

#[track_caller]
fn assert_same(found: &BTreeSet<String>, expected: &BTreeSet<String>, context: &str) {
    let (extra, missing) = (found - expected, expected - found);
    assert!(
        found == expected,
        "extra: {extra:#?}\nmissing: {missing:#?}\n{context}"
    );
}

async fn export(manifests: &str) -> String {
    try_run(&[BINARY, "export", "-"], manifests).await.unwrap()
}

fn varied_zone() -> String {
    let top = example("migration/example.com.zone");
    let rest = format!(
        "{ODDITIES}$ORIGIN office\n{}",
        example("migration/office.zone")
    );
    top.replace("$INCLUDE office.zone office", &rest)
}

#[tokio::test]
async fn an_imported_zone_is_served_as_bind_reads_its_file() {
    let rig = Rig::empty("import").await;
    let (text, file) = (varied_zone(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let (expected, old_serial) = compile_text(&text).await;
    let printed = run(&[&IMPORT[..], &[file.path().to_str().unwrap()]].concat()).await;
    let manifests = parse_manifests(&printed);
    for type_ in bind9_operator::api::RecordType::SUPPORTED {
        assert!(
            manifests
                .iter()
                .any(|it| it["spec"]["type"] == type_.to_string()),
            "{type_}"
        );
    }
    let bindy = repository_path("examples/bind9-operator/migration/bindy.yaml");
    let shop = run(&[
        BINARY,
        "import",
        "--cluster",
        "dns",
        bindy.to_str().unwrap(),
    ])
    .await;

    rig.apply_value(&manifest(
        "Bind9Cluster",
        "dns",
        json!({"secondary": {"replicas": 0}}),
    ))
    .await;
    let apply = [
        "kubectl",
        "apply",
        "--namespace",
        rig.namespace(),
        "-f",
        "-",
    ];
    try_run(&apply, &(printed + &shop)).await.unwrap();
    let primary = rig.pod("primary").await;
    let key = rig.keyring().await.key(Purpose::Transfer).statement();
    let served_serial = eventually("the whole zone", async || {
        let (served, serial) = compile_text(&transfer(primary.address, &key).await?).await;
        ensure!(served == expected, "{:#?}", &served ^ &expected);
        Ok(serial)
    })
    .await;
    assert!(zone_data::Serial(served_serial).is_after(zone_data::Serial(old_serial)));
    rig.wait_for_answers("shop.example", "A", &["203.0.113.10", "203.0.113.11"])
        .await;
    rig.wait_for_answers("old.example.com", "DNAME", &["example.net."])
        .await;

    let exported = run(&[
        BINARY,
        "export",
        "--namespace",
        rig.namespace(),
        "--zone",
        "Example.com.",
    ])
    .await;
    let (records, serial) = compile_text(&exported).await;
    assert_same(&records, &expected, &exported);
    assert!(zone_data::Serial(serial).is_after(zone_data::Serial(old_serial)));
}

#[tokio::test]
async fn a_live_zone_is_imported_with_or_without_a_key() {
    let (text, key) = (varied_zone(), example_key("transfer"));
    let zone = |name: &str, rest: &str| {
        format!("zone {name} {{ type primary; file \"zone.db\"; {rest} }};")
    };
    let zones = [
        zone("example.com", "allow-transfer { any; };"),
        zone("example.org", "allow-transfer { key transfer; };"),
    ];
    // Several messages long. Its names are relative, so it serves for both zones.
    let text = text + "$GENERATE 1-3000 host$ TXT \"number-$\"\n";
    let named = Named::start(&format!("{key}\n{}", zones.concat()), &text).await;
    let server = named.address.to_string();

    let printed = run(&[&IMPORT[..], &["--server", &server]].concat()).await;
    let ((records, serial), (expected, old_serial)) = (
        compile_text(&export(&printed).await).await,
        compile_text(&text).await,
    );
    assert_same(&records, &expected, "");
    assert_eq!(serial, old_serial + 1);

    // What dig saves gives the same, unless it is cut short.
    let import = async |text: &str| try_run(&[&IMPORT[..], &["-"]].concat(), text).await;
    for options in [&[][..], &["+noall", "+answer"]] {
        let arguments = [options, &["example.com", "AXFR"]].concat();
        let saved = dig_with(named.address, &arguments).await.unwrap();
        let exported = export(&import(&saved).await.unwrap()).await;
        assert_same(&compile_text(&exported).await.0, &expected, "");
        let start: String = saved.split_inclusive('\n').take(1000).collect();
        let refusal = import(&start).await.unwrap_err();
        assert!(
            refusal.to_string().contains("lacks the second SOA"),
            "{refusal}"
        );
    }

    let keyed = [
        BINARY,
        "import",
        "--zone",
        "example.org",
        "--cluster",
        "dns",
        "--server",
        &server,
    ];
    let with_key = async |statement: &str| {
        let file = temporary_file(statement);
        try_run(
            &[&keyed[..], &["--key-file", file.path().to_str().unwrap()]].concat(),
            "",
        )
        .await
    };
    let count = |text: &str| text.matches("kind: DNSRecord").count();
    assert_eq!(count(&with_key(&key).await.unwrap()), count(&printed));
    let refused = try_run(&keyed, "").await.unwrap_err().to_string();
    assert!(
        refused.contains("allow-transfer") && !refused.contains("kind:"),
        "{refused}"
    );
    let rejected = with_key(&example_key("another"))
        .await
        .unwrap_err()
        .to_string();
    assert!(rejected.contains("does not accept the key"), "{rejected}");
}

#[tokio::test]
async fn a_signed_live_zone_is_not_imported_as_unsigned_unasked() {
    let config = "zone example.com { type primary; file \"zone.db\"; allow-transfer { any; };
        dnssec-policy default; inline-signing yes; };";
    let named = Named::start(
        config,
        "@ 60 SOA a.example.net. dns 1 60 60 600 60\n@ NS a.example.net.\n",
    )
    .await;
    let server = named.address.to_string();
    eventually("the signatures to be named", async || {
        let outcome = try_run(&[&IMPORT[..], &["--server", &server]].concat(), "").await;
        let refusal = outcome.err().map(|it| it.to_string()).unwrap_or_default();
        ensure!(
            refusal.contains("RRSIG records: DNSSEC") && refusal.contains("DNSKEY"),
            "{refusal}"
        );
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn a_file_that_its_server_has_outgrown_is_not_imported_unasked() {
    let directory = tempfile::tempdir().unwrap();
    let text = "@ 60 SOA a.example.net. dns 7 60 60 600 60\n@ NS a.example.net.\n";
    let [dynamic, inline] = ["db.example.com", "inline"].map(|name| directory.path().join(name));
    for path in [&dynamic, &inline] {
        std::fs::write(path, text).unwrap();
    }
    let config = format!(
        "zone example.com {{ type primary; file {dynamic:?}; allow-update {{ any; }}; }};
         zone example.org {{ type primary; file {inline:?}; dnssec-policy default; inline-signing yes; }};"
    );
    let named = Named::start(&config, "").await;
    let import = async |path: &Path| {
        let outcome = try_run(&[&IMPORT[..], &[path.to_str().unwrap()]].concat(), "").await;
        outcome.map_err(|error| error.to_string())
    };
    import(&dynamic).await.unwrap();
    nsupdate(named.address, None, "update add a.example.com 60 TXT x")
        .await
        .unwrap();
    let refusal = import(&dynamic).await.unwrap_err();
    assert!(
        refusal.contains(".jnl: left out: the updates from serial 7 to 8"),
        "{refusal}"
    );
    // `rndc sync` brings the file up to date, and leaves the journal.
    std::fs::write(&dynamic, text.replace(" 7 ", " 8 ")).unwrap();
    import(&dynamic).await.unwrap();

    eventually("the signed copy to be named", async || {
        let refusal = import(&inline).await.err().unwrap_or_default();
        ensure!(refusal.contains(".signed: left out"), "{refusal}");
        Ok(())
    })
    .await;
}

/// Lines of a zone file in random styles, with few enough names that sets meet again.
fn random_lines(random: &mut fastrand::Rng, count: usize, may_include: bool) -> String {
    let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
    let mut text = "first TXT x\n".to_owned();
    for _ in 0..count {
        let owner = pick(&[
            "",
            "",
            "a",
            "A",
            "b",
            "ns",
            "ns",
            "c.d",
            "_w",
            "a.example.com.",
            "\\101",
        ]);
        let ttl = pick(&["", "", "", "0", "77", "1h30M", "2W", "4294967295"]);
        let class = pick(&["", "IN", "in", "CLASS1"]);
        let heading = [[ttl, class], [class, ttl]][pick(&["", "1"]).len()].join(" ");
        let data = pick(&[
            "A 192.0.2.1",
            "a 192.0.2.2",
            "TYPE1 \\# 4 c000 0203",
            "AAAA ::FFFF:192.0.2.1",
            "MX 10 @",
            "mx ( 20 ; why )\n\tMail.example.net. )",
            "NS ns",
            "NS other.example.net.",
            "TXT plain;comment",
            "TXT \"a;b\" \"(c)\"d",
            "TXT k=\"v w\" a\"b\"",
            "TXT a\\ b\\;c\\\"\\065 \"\\\\\"",
            "TXT \"é\t\" \"\"",
            "TXT \"one\\\ntwo\"",
            "SRV 1 2 3 x.y",
            "PTR a\\.b\\032c",
            "CAA 128 iodef \"mailto:a@example.com\"",
            "HTTPS 1 x alpn=\"h2,h3\" key99=\"a b\"",
            "LOC 1 S 179 59 59.999 W -100000m 90000000m .05",
            "LOC 90 N 0 1 E 42849672.95 25 1234.5 0",
            "CERT 4711 1 ED25519 YW Jj",
        ]);
        let line = match pick(&[
            "", "", "", "", "", "", "", "", "ttl", "origin", "generate", "include", "blank",
        ]) {
            "ttl" => pick(&["$TTL 1d", "$ttl 42 ; comment"]).to_owned(),
            "origin" => pick(&[
                "$ORIGIN sub",
                "$origin example.com.",
                "$ORIGIN X.example.com.",
                "$ORIGIN @",
            ])
            .to_owned(),
            "generate" => format!(
                "$GENERATE {} {} {ttl} {class} {}",
                pick(&["1-3", "14-18/2", "254-255"]),
                pick(&[
                    "a",
                    "g$",
                    "g${-1}",
                    "g${0,4,X}",
                    "${9,3,o}",
                    "${0,5,n}.n",
                    "${4000,0,N}"
                ]),
                pick(&[
                    "A 10.0.0.$",
                    "MX \"$ m${1,2,d}\"",
                    "TXT \"\\\"a $\\\" $$ \\$\"",
                    "PTR h$.example.net."
                ]),
            ),
            "include" if may_include => {
                pick(&["$INCLUDE part", "$INCLUDE \"part\" inner ; comment"]).to_owned()
            }
            "blank" => pick(&["", " \t", "; a \"comment (", "\t; indented"]).to_owned(),
            _ => format!("{owner}{}{heading} {data}", pick(&[" ", "\t", " \t "])),
        };
        text += &line;
        text += pick(&["\n", "\r\n", " \n"]);
    }
    text
}

#[tokio::test]
async fn the_reader_agrees_with_bind_on_generated_files() {
    let directory = tempfile::tempdir().unwrap();
    let (path, apex) = (
        directory.path().join("zone"),
        zone_data::Name::from(&"example.com".parse().unwrap()),
    );
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let start = random.choice(["$TTL 9\n@", "@ 8", "@"]).unwrap();
        let (lines, part) = (
            random_lines(&mut random, 60, true),
            random_lines(&mut random, 6, false),
        );
        let text = format!("{start} IN SOA ns root (1 2h 3m\n 4w 5)\n NS ns.example.net.\n{lines}");
        std::fs::write(&path, &text).unwrap();
        std::fs::write(directory.path().join("part"), &part).unwrap();

        let file = zone_data::ZoneFile::read(&path, &apex).unwrap();
        assert_eq!(file.skipped, []);
        // In the generic form, so that BIND is given our bytes and not our spelling.
        let (mut zone, mut generic) = (zone_data::Zone::default(), String::new());
        for record in file.records {
            zone.add(&record.name, record.type_, record.ttl, record.data.unwrap());
        }
        for ((name, type_), set) in zone.sets() {
            for value in set.values() {
                let (length, hex) = (
                    value.wire().len(),
                    data_encoding::HEXLOWER.encode(value.wire()),
                );
                generic += &format!("{name} {} TYPE{} \\# {length} {hex}\n", set.ttl, type_.0);
            }
        }
        assert_same(
            &compile_text(&generic).await.0,
            &compile(&path).await.0,
            &format!("seed {seed}:\n{text}\npart:\n{part}"),
        );
    }
}
