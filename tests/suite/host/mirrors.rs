//! The default origin's rules, and what a named mirror, proxy and token may do.

use std::process::Command;

use super::{DOWNLOAD, published, served};
use crate::support::registry::{Certificates, LONG_AGO};
use crate::support::sandbox::snapshot;
use crate::support::system::{Server, in_namespaces, shell};
use crate::support::{Fault, Registry, Release, Run, Sandbox, real};

const TOKEN: &str = "s3cret-t0ken";

#[test]
#[ignore = "needs root"]
fn the_default_origin_works_with_no_flag_and_must_be_public() {
    in_namespaces(|| {
        let name = url::Url::parse(deno_npmrc::NPM_DEFAULT_REGISTRY).unwrap().host_str().unwrap().to_owned();
        let (release, mut sandbox) = (Release::new("codex", "1.0.0"), Sandbox::new());
        let (hosts, registry) = (sandbox.root.join("hosts"), Registry::listen("0.0.0.0:443", &name));
        registry.publish(&release, LONG_AGO);
        sandbox.pin(&release);
        sandbox.write(&hosts, "");
        sandbox.write(sandbox.root.join("roots.pem"), &registry.ca_pem);
        // These addresses exist only on this namespace's loopback, where our own server listens.
        shell(&format!(
            "ip address add 198.18.0.1/32 dev lo; ip address add 10.0.0.1/32 dev lo
            mount --bind {0}/hosts /etc/hosts; mount --bind {0}/roots.pem /etc/ssl/certs/ca-certificates.crt",
            sandbox.root.display()
        ));
        for address in ["127.0.0.1", "10.0.0.1", "::1", "::ffff:127.0.0.1"] {
            sandbox.write(&hosts, format!("{address} {name}\n"));
            sandbox.json(DOWNLOAD).refused_for("network-policy", "private network");
        }
        assert_eq!(registry.state().connections, 0);

        sandbox.write(&hosts, format!("127.0.0.1 {name}\n198.18.0.1 {name}\n"));
        registry.inject([Fault::redirect(&release.url_path())]);
        sandbox.json(DOWNLOAD).refused_for("network-policy", "redirect");
        sandbox.write(".npmrc", format!("registry=https://127.0.0.1:1/\n//{name}/:_authToken={TOKEN}\n"));
        sandbox.write(sandbox.config().join("config.toml"), "token_env = 'NPM_TOKEN'");
        sandbox.env.extend([
            ("HTTPS_PROXY".into(), "http://127.0.0.1:1".into()),
            ("NPM_TOKEN".into(), TOKEN.into()),
        ]);
        sandbox.json(DOWNLOAD).expect("installed");
        assert!(
            registry.state().requests.iter().all(|request| !request.headers.contains_key("authorization"))
        );
    });
}

#[test]
fn a_mirror_may_have_a_prefix_and_redirect_five_times_over_https() {
    let (release, registry, sandbox) = served();
    registry.serve_file("/npm/blob", release.archive.to_vec());
    let install = format!("{DOWNLOAD} --registry {}/npm/", registry.url);
    registry.inject(vec![Fault::redirect("/npm/blob"); 6]);
    sandbox.json(&install).refused_for("network-policy", "more than five");
    assert_eq!(registry.state().requests[0].path, format!("/npm{}", release.url_path()));
    registry.inject([Fault::redirect(&registry.url.replace("https", "http"))]);
    sandbox.json(&install).refused_for("network-policy", "not HTTPS");
    registry.inject([vec![Fault::redirect("../../../blob")], vec![Fault::redirect("blob"); 4]].concat());
    sandbox.json(&install).expect("installed");
}

#[test]
fn a_certificate_for_another_name_is_not_blamed_on_the_authority() {
    let mut registry = Registry::listen("127.0.0.1:0", "mirror.test");
    registry.url = registry.url.replace("mirror.test", "127.0.0.1");
    let run = Sandbox::using(&registry).json(DOWNLOAD);
    run.refused_for("network-transfer", "mirror.test");
    assert!(!run.stdout.contains("--ca-file"), "{run:?}");
}

#[test]
fn an_untrusted_certificate_points_to_the_flag_that_mends_it() {
    let ((release, registry, _), sandbox) = (served(), Sandbox::new());
    sandbox.pin(&release);
    sandbox.write("other.pem", Certificates::new("127.0.0.1").ca_pem);
    sandbox.write("ours.pem", registry.ca_pem.replace('\n', "\r\n"));
    sandbox.write("empty.pem", "no certificate here");
    let install = |pem| sandbox.json(&format!("{DOWNLOAD} --registry {} --ca-file {pem}", registry.url));
    install("other.pem").refused_for("network-transfer", "--ca-file");
    install("empty.pem").refused_for("config-invalid", "empty.pem");
    install("ours.pem").expect("installed");
}

#[test]
fn a_failed_direct_connection_points_to_the_proxy_flag() {
    let (_, registry, mut sandbox) = served();
    let hangs_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = hangs_up.local_addr().unwrap();
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    sandbox.env.insert("https_proxy".into(), registry.url.replace("https://", "http://user:password@"));
    let words = sandbox.json(&format!("{DOWNLOAD} --registry https://{address}")).refused("network-transfer");
    assert!(words.contains("--proxy") && !words.contains("password"), "{words}");
    assert_eq!(registry.state().connections, 0);
}

#[test]
fn the_token_goes_to_its_mirror_and_shows_nowhere() {
    let ((mirror, mut sandbox), elsewhere) = (published("codex", &["1.0.0"]), Registry::start());
    let release = elsewhere.release("codex", "1.0.0");
    mirror.state().token = Some(TOKEN.into());
    sandbox.configure(&mirror, "token_env = 'MIRROR_TOKEN'");
    sandbox.write(sandbox.config().join("ca.pem"), mirror.ca_pem.clone() + &elsewhere.ca_pem);
    sandbox.json("host pin codex --yes").refused_for("config-invalid", "MIRROR_TOKEN");
    sandbox.env.insert("MIRROR_TOKEN".into(), format!("wrong-{TOKEN}"));
    let mut runs = vec![sandbox.json("host pin codex --yes"), sandbox.run("host outdated codex")];
    runs[0].refused("network-auth");

    sandbox.env.insert("MIRROR_TOKEN".into(), format!("{TOKEN}\n"));
    runs.push(sandbox.run("host pin codex --yes").ok());
    mirror.inject([Fault::redirect(&format!("{}/missing?{TOKEN}", mirror.url))]);
    runs.push(sandbox.run(DOWNLOAD));
    mirror.inject([Fault::redirect(&format!("{}{}", elsewhere.url, release.url_path()))]);
    runs.push(sandbox.run(DOWNLOAD).ok());
    runs.push(sandbox.run(&format!("host outdated --registry {}", elsewhere.url)).ok());
    runs.push(
        sandbox.json(&format!(
            "host outdated --registry {}",
            mirror.url.replace("//", &format!("//me:{TOKEN}@"))
        )),
    );
    runs.push(sandbox.json(&format!("host outdated --proxy socks5://me:{TOKEN}@127.0.0.1:1")));

    assert_eq!(elsewhere.state().requests.len(), 2);
    assert!(!format!("{runs:?}{:?}", elsewhere.state().requests).contains(TOKEN));
    for path in snapshot(&sandbox.home).into_keys() {
        assert!(!std::fs::read_to_string(sandbox.home.join(path)).unwrap_or_default().contains(TOKEN));
    }
}

#[test]
#[ignore = "needs root, npm and tinyproxy"]
fn verdaccio_with_a_token_works_through_a_real_proxy() {
    let verdaccio = real::npm_install("verdaccio@6.1").join("verdaccio");
    in_namespaces(|| {
        let (mut sandbox, tls) = (Sandbox::new(), Certificates::new("127.0.0.1"));
        sandbox.write("ca.pem", &tls.ca_pem);
        sandbox.write("server.pem", &tls.certificate_pem);
        sandbox.write("server.key", &tls.key_pem);
        sandbox.write("verdaccio.yaml", "storage: ./storage\nlisten: https://127.0.0.1:4873\nweb: {enable: false}\n\
            https: {key: ./server.key, cert: ./server.pem, ca: ./ca.pem}\nauth: {htpasswd: {file: ./htpasswd}}\n\
            packages: {'**': {access: $authenticated, publish: $authenticated}}\n");
        sandbox.write(
            "proxy.conf",
            "Port 8888\nListen 127.0.0.1\nBasicAuth me hunter2\nLogFile \"proxy.log\"\n",
        );
        let _verdaccio = Server::start(
            Command::new(&verdaccio).args(["-c", "./verdaccio.yaml"]).current_dir(&sandbox.home),
            4873,
        );
        let _proxy = Server::start(sandbox.program("tinyproxy").args(["-d", "-c", "proxy.conf"]), 8888);

        let sign_up = "--cacert ca.pem -sS -X PUT -H content-type:application/json -d {\"name\":\"me\",\"password\":\"hunter2\"} \
            https://127.0.0.1:4873/-/user/org.couchdb.user:me";
        let token = Run::of(sandbox.program("curl").args(sign_up.split_whitespace())).stdout;
        let token =
            serde_json::from_str::<serde_json::Value>(&token).unwrap()["token"].as_str().unwrap().to_owned();
        sandbox.write(
            ".npmrc",
            format!(
                "registry=https://127.0.0.1:4873/\n//127.0.0.1:4873/:_authToken=\"{token}\"\ncafile=ca.pem\n"
            ),
        );
        for release in ["1.0.0", "1.1.0"].map(|version| Release::new("gemini", version)) {
            release.write_to(&sandbox.home);
            Run::of(
                sandbox
                    .program("npm")
                    .env("PATH", std::env::var("PATH").unwrap())
                    .args(["publish", &release.packed_name()]),
            )
            .ok();
        }
        std::fs::remove_file(sandbox.home.join("mainframe.lock")).unwrap();

        let config = |extra: &str| {
            format!("registry = 'https://127.0.0.1:4873'\nca_file = '~/ca.pem'\ntoken_env = 'T'\n{extra}")
        };
        sandbox.env.insert("T".into(), token);
        sandbox
            .write(sandbox.config().join("config.toml"), config("proxy = 'http://me:wrong@127.0.0.1:8888'"));
        let words = sandbox.json("host outdated gemini").refused("network-transfer");
        assert!(words.contains("proxy's credentials") && !words.contains("wrong"), "{words}");
        sandbox.json("host outdated gemini --proxy http://127.0.0.1:8888").refused("network-auth");
        sandbox.write(
            sandbox.config().join("config.toml"),
            config("proxy = 'http://me:hunter2@127.0.0.1:8888'"),
        );
        sandbox.json("host update gemini@1.0.0 --yes").refused("signature-missing");
        sandbox.json("host update gemini@1.0.0 --allow-unsigned --yes").expect("updated");
        let tunnels = || {
            std::fs::read_to_string(sandbox.home.join("proxy.log"))
                .unwrap()
                .matches("CONNECT 127.0.0.1:4873")
                .count()
        };
        let before = tunnels();
        sandbox.write(
            sandbox.config().join("config.toml"),
            config("proxy = 'http://127.0.0.1:8888'\nno_proxy = ['127.0.0.1']"),
        );
        sandbox.json("host update gemini --allow-unsigned --min-age 0 --yes").expect("updated");
        assert_eq!((sandbox.state("gemini").as_str(), tunnels()), ("1.1.0 ready", before));
        assert!(before >= 3);
    });
}
