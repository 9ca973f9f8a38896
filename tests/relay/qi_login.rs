//! Quantum Inspire's login: the device flow, the shared file and the rotation of tokens.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use ketlab_stand_ins::qi::{Qi, SECRET_MARK};
use ketlab_stand_ins::{Fault, Response};
use serde_json::{Value, json};

use crate::client::Client;
use crate::qi::{bad_gateway, each, start, submit};
use crate::support::{User, assert_mentions, outcome};

const FILE: &str = ".quantuminspire/config.json";
const TOKEN: &str = "POST /oauth/token";

fn config(user: &User) -> Value {
    serde_json::from_slice(&fs::read(user.path(FILE)).unwrap()).unwrap()
}

pub fn tokens(qi: &Qi, user: &User) -> Value {
    config(user)["auths"][qi.server.url()]["tokens"].clone()
}

fn edit(qi: &Qi, user: &User, change: impl FnOnce(&mut Value)) {
    let mut config = config(user);
    change(&mut config["auths"][qi.server.url()]);
    fs::write(user.path(FILE), config.to_string()).unwrap();
}

/// Logged in, with an access token that ended long ago.
fn start_expired() -> (Qi, User) {
    let (qi, user) = start();
    qi.identity().expire();
    edit(&qi, &user, |auth| auth["tokens"]["generated_at"] = 1.5.into());
    (qi, user)
}

#[track_caller]
fn assert_login_works(qi: &Qi, user: &User) {
    assert!(qi.identity().honours(tokens(qi, user)["refresh_token"].as_str().unwrap()));
}

fn log_in(qi: &Qi, user: &User, flags: &[&str], typed: &str) -> Result<String, String> {
    let mut command = user.command(&["login", "qi", "--host", &format!("{}/", qi.server.url())]);
    command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    outcome(child.wait_with_output().unwrap())
}

fn status(user: &User) -> Value {
    user.call("login_status", &json!({}))["qi"].clone()
}

#[test]
fn a_user_logs_in_submits_and_logs_out() {
    let (qi, user) = (Qi::start(), User::new());
    fs::remove_dir_all(user.path(".quantuminspire")).unwrap();
    qi.identity().poll_errors = ["authorization_pending"; 2].into();
    qi.identity().clock_lead = 1;
    qi.identity_server.fail(TOKEN, 1, Fault::Reply(bad_gateway()));
    let shown = log_in(&qi, &user, &[], "").unwrap();
    assert_mentions(&shown, &["/activate?user_code=ABCD-EFGH", "member 12"]);
    assert!(!shown.contains(SECRET_MARK));
    assert_eq!(qi.identity_server.count(TOKEN), 4);
    assert_eq!(status(&user), json!({ "logged_in": true, "how_to_log_in": null }));
    #[cfg(unix)]
    assert_eq!([FILE, ".quantuminspire"].map(|name| mode(&user, name)), [0o600, 0o700]);
    submit(&user).unwrap();

    let refresh_token = tokens(&qi, &user)["refresh_token"].clone();
    assert_mentions(&user.run(&["logout", "qi"]).unwrap(), &["Logged out"]);
    assert!(!qi.identity().honours(refresh_token.as_str().unwrap()));
    assert_eq!(tokens(&qi, &user), Value::Null);
    assert_mentions(&user.run(&["logout", "qi"]).unwrap(), &["not logged in"]);
    assert_mentions(&submit(&user).unwrap_err(), &["`ketlab login qi`"]);
    assert_mentions(&status(&user).to_string(), &["false", "`ketlab login qi`"]);
}

#[cfg(unix)]
fn mode(user: &User, name: &str) -> u32 {
    std::os::unix::fs::PermissionsExt::mode(&fs::metadata(user.path(name)).unwrap().permissions())
        & 0o777
}

#[test]
fn one_of_several_members_is_chosen() {
    let (qi, user) = (Qi::start(), User::new());
    qi.set_members(&[12, 13, 14]);
    let member = || config(&user)["auths"][qi.server.url()]["team_member_id"].clone();
    assert_mentions(&log_in(&qi, &user, &[], "").unwrap_err(), &["14: member", "--member"]);
    assert_mentions(&submit(&user).unwrap_err(), &["several teams", "`ketlab login qi`"]);
    log_in(&qi, &user, &[], "first\n99\n 14\r\n").unwrap();
    assert_eq!(member(), 14);
    log_in(&qi, &user, &["--member", "13"], "").unwrap();
    submit(&user).unwrap();
    assert_eq!(qi.rows("projects")[0]["owner_id"], 13);

    qi.set_members(&[20]);
    edit(&qi, &user, |auth| auth["team_member_id"] = Value::Null);
    submit(&user).unwrap();
    assert_eq!(qi.rows("projects")[1]["owner_id"], 20);
}

#[test]
fn a_denied_login_keeps_the_old_one_and_slow_down_is_obeyed() {
    let (qi, user) = start();
    let before = config(&user);
    qi.identity().poll_errors = ["access_denied", "slow_down"].into();
    assert_mentions(&log_in(&qi, &user, &[], "").unwrap_err(), &["access_denied"]);
    assert_eq!(config(&user), before);

    let mut waiting = user.start(&["login", "qi"]);
    qi.identity_server.await_requests(TOKEN, 2);
    std::thread::sleep(Duration::from_millis(400));
    assert_eq!((qi.identity_server.count(TOKEN), waiting.0.try_wait().unwrap()), (2, None));
}

#[test]
fn a_logout_forgets_the_tokens_even_if_they_cannot_be_revoked() {
    let (qi, user) = start();
    qi.identity_server.fail("POST /oauth/revoke", 1, Fault::Reply(Response::text(400, "no")));
    let output = user.command(&["logout", "qi"]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["not revoked"]);
    assert_eq!(tokens(&qi, &user), Value::Null);
}

#[test]
fn nothing_is_refreshed_until_it_is_needed() {
    let (qi, user) = start_expired();
    let mut client = Client::start(&user, &[]);
    client.call("login_status", &json!({})).unwrap();
    assert_eq!(qi.server.count("*"), 0);
    client.call("qi_list_backends", &json!({})).unwrap();
    assert_eq!(qi.identity_server.count("*"), 0);
    assert!(qi.server.requests("*").iter().all(|request| request.bearer().is_none()));
}

#[test]
fn a_refresh_keeps_all_else_in_a_file_of_the_older_shape() {
    let (qi, user) = start_expired();
    edit(&qi, &user, |auth| {
        auth.as_object_mut().unwrap().retain(|key, _| key != "audience" && key != "scope");
        auth["tokens"]["refresh_expires_in"] = Value::Null;
        auth["note"] = "kept".into();
    });
    let mut expected = config(&user);
    expected["auths"]["https://other.invalid"] = json!({ "tokens": { "access_token": "theirs" } });
    expected["theme"] = json!([1, 2.5]);
    user.save(FILE, format!("\u{feff}{expected:#}").replace('\n', "\r\n"));
    submit(&user).unwrap();
    assert_login_works(&qi, &user);
    for field in ["access_token", "refresh_token", "generated_at"] {
        expected["auths"][qi.server.url()]["tokens"][field] = tokens(&qi, &user)[field].clone();
    }
    assert_eq!(config(&user), expected);

    submit(&user).unwrap();
    assert_eq!(qi.identity_server.count(TOKEN), 1);
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_a_link() {
    let (qi, user) = start_expired();
    fs::rename(user.path(FILE), user.path("kept.json")).unwrap();
    std::os::unix::fs::symlink("../kept.json", user.path(FILE)).unwrap();
    submit(&user).unwrap();
    assert_login_works(&qi, &user);
    assert!(user.path(FILE).is_symlink());
    assert_eq!(mode(&user, "kept.json"), 0o600);
}

#[test]
fn a_refused_token_is_renewed_once_and_only_that_request_is_repeated() {
    each([(403, "Signature has expired"), (401, "Not authenticated")], |(status, detail)| {
        let (qi, user) = start();
        qi.identity().keeps_refresh_token = status == 401;
        let before = tokens(&qi, &user);
        let refusal = Fault::Reply(Response::json(status, &json!({ "detail": detail })));
        qi.server.fail("POST /jobs", 1, refusal.clone());
        submit(&user).unwrap();
        let counts = ["POST /projects", "POST /jobs"].map(|step| qi.server.count(step));
        assert_eq!(
            (counts, qi.identity_server.count(TOKEN), qi.queued_jobs().len()),
            ([1, 2], 1, 1)
        );
        assert_eq!(tokens(&qi, &user)["refresh_token"] == before["refresh_token"], status == 401);
        assert_login_works(&qi, &user);

        qi.server.fail("GET /languages", usize::MAX, refusal);
        assert_mentions(&submit(&user).unwrap_err(), &[detail, "`ketlab login qi`"]);
        assert_eq!(qi.identity_server.count(TOKEN), 2);
    });
}

#[test]
fn processes_that_all_need_a_refresh_make_one() {
    each([true, false], |file_knows| {
        let (qi, user) = if file_knows { start_expired() } else { start() };
        qi.identity().expire();
        qi.identity_server.fail(TOKEN, 1, Fault::Delay(Duration::from_millis(400)));
        each(0..4, |_| _ = submit(&user).unwrap());
        assert_eq!((qi.identity_server.count(TOKEN), qi.identity().reuses), (1, 0));
        assert_login_works(&qi, &user);
    });
}

#[test]
fn a_refresh_that_was_sent_is_saved_though_the_call_is_cancelled_and_the_server_ends() {
    let (qi, user) = start_expired();
    qi.identity_server.fail(TOKEN, 1, Fault::Delay(Duration::from_millis(500)));
    let mut client = Client::start(&user, &[]);
    let id =
        client.send("tools/call", &json!({ "name": "qi_check_job", "arguments": { "job_id": 1 } }));
    qi.identity_server.await_requests(TOKEN, 1);
    client.notify("notifications/cancelled", &json!({ "requestId": id }));
    drop(client.process.0.stdin.take());
    client.process.0.wait().unwrap();
    assert_login_works(&qi, &user);
    assert_eq!(qi.server.count("*"), 0);
}

#[test]
fn a_failed_refresh_leaves_the_login_as_it_was() {
    let faults = [
        Fault::Reply(bad_gateway()),
        Fault::Reply(Response::text(429, "later")),
        Fault::Reply(Response::text(200, "<html>")),
        Fault::Drop,
    ];
    each(faults, |fault| {
        let (qi, user) = start_expired();
        let before = config(&user);
        qi.identity_server.fail(TOKEN, 1, fault);
        assert_mentions(&submit(&user).unwrap_err(), &["/oauth/token"]);
        assert_eq!((config(&user), qi.identity_server.count(TOKEN)), (before, 1));
        submit(&user).unwrap();
    });
}

#[test]
fn a_spent_token_is_tried_once_unless_the_file_has_got_another() {
    let (qi, user) = start_expired();
    edit(&qi, &user, |auth| auth["tokens"]["refresh_token"] = "spent".into());
    assert_mentions(&submit(&user).unwrap_err(), &["log in again", "`ketlab login qi`"]);
    assert_eq!(qi.identity_server.count(TOKEN), 1);

    qi.identity_server.fail(TOKEN, 1, Fault::Delay(Duration::from_millis(300)));
    std::thread::scope(|scope| {
        scope.spawn(|| submit(&user).unwrap());
        qi.identity_server.await_requests(TOKEN, 2);
        let theirs = qi.identity().issue()["refresh_token"].clone();
        edit(&qi, &user, |auth| auth["tokens"]["refresh_token"] = theirs);
    });
    assert_eq!(qi.identity_server.count(TOKEN), 3);
    assert_login_works(&qi, &user);
}

#[test]
fn no_refresh_token_is_spent_if_its_successor_could_not_be_saved() {
    let (qi, user) = start_expired();
    // Unlike a missing write bit, this stops root too.
    fs::create_dir(user.path(".quantuminspire/ketlab-login.lock")).unwrap();
    assert_mentions(&submit(&user).unwrap_err(), &["cannot write", "config.json"]);
    fs::remove_dir(user.path(".quantuminspire/ketlab-login.lock")).unwrap();

    // As on a full disk, no file may grow past 4 blocks.
    #[cfg(unix)]
    {
        let ketlab = user.command(&["call", "qi_check_job", r#"{"job_id": 1}"#]);
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", r#"trap "" XFSZ; ulimit -f 4; exec "$0" "$@""#]);
        shell.arg(ketlab.get_program()).args(ketlab.get_args()).env_clear();
        shell.envs(ketlab.get_envs().filter_map(|(name, value)| Some((name, value?))));
        assert_mentions(&outcome(shell.output().unwrap()).unwrap_err(), &["cannot write"]);
    }
    assert_eq!(qi.identity_server.count(TOKEN), 0);
    assert_login_works(&qi, &user);
}

#[test]
fn a_file_in_mid_write_is_read_again_and_a_broken_one_is_left_alone() {
    let (qi, user) = start();
    let whole = fs::read_to_string(user.path(FILE)).unwrap();
    let cut = &whole[..whole.len() - 30];
    user.save(FILE, cut);
    let mut client = Client::start(&user, &[]);
    let failure = client.call("qi_check_job", &json!({ "job_id": 1 })).unwrap_err().to_string();
    assert_mentions(&failure, &["config.json", "not JSON", "`ketlab login qi`"]);
    assert!(!failure.contains(SECRET_MARK));
    assert_eq!(fs::read_to_string(user.path(FILE)).unwrap(), cut);

    client.send("tools/call", &json!({ "name": "login_status", "arguments": {} }));
    std::thread::sleep(Duration::from_millis(100));
    fs::write(user.path(FILE), whole).unwrap();
    assert_eq!(client.next_message()["result"]["structuredContent"]["qi"]["logged_in"], true);
    assert_eq!(qi.server.count("*"), 0);
}
