//! Why a pod does not run, in words that stay the same from one attempt to the next.

use k8s_openapi::api::core::v1::Pod;
use operator_core::pod::{self, Obstacle};

pub fn trouble(pod: &Pod) -> Option<String> {
    match pod::obstacle(pod) {
        Some(Obstacle::Unschedulable(message)) => return Some(message.to_owned()),
        Some(Obstacle::ImageUnavailable(image)) => {
            return Some(format!("cannot pull the image {image}"));
        }
        None => {}
    }
    let container = pod::first_container(pod)?;
    let state = container.state.as_ref()?;
    let earlier = container.last_state.iter();
    let mut states = std::iter::once(state).chain(earlier);
    let ended = states.find_map(|it| it.terminated.as_ref())?;
    if ended.exit_code == 0 {
        return None;
    }
    let said = ended.message.as_deref().and_then(first_error);
    let reason = ended.reason.as_deref().unwrap_or("Error");
    Some(said.unwrap_or_else(|| format!("it ended with status {} ({reason})", ended.exit_code)))
}

/// Without the time that comes before it.
fn first_error(log: &str) -> Option<String> {
    let logged = log.lines().find_map(|line| line.split_once("[ERROR] "));
    let from_shell = || log.lines().find(|line| line.contains("not found"));
    let error = logged.map(|(_, error)| error).or_else(from_shell)?;
    Some(error.trim().to_owned())
}
