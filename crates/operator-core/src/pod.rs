//! What a pod's status says.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition};

/// Why a pod has yet to run at all.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle<'a> {
    /// With the scheduler's message.
    Unschedulable(&'a str),
    ImageUnavailable(&'a str),
}

pub fn obstacle(pod: &Pod) -> Option<Obstacle<'_>> {
    let mut conditions = pod.status.as_ref()?.conditions.iter().flatten();
    if let Some(unplaced) = conditions.find(|it| it.reason.as_deref() == Some("Unschedulable")) {
        let message = unplaced.message.as_deref().unwrap_or("no node fits it");
        return Some(Obstacle::Unschedulable(message));
    }
    let container = first_container(pod)?;
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    // ErrImagePull, ImagePullBackOff, InvalidImageName, ErrImageNeverPull and ImageInspectError.
    let is_the_image = waiting.reason.as_ref()?.contains("Image");
    is_the_image.then_some(Obstacle::ImageUnavailable(&container.image))
}

pub fn first_container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.first()
}

/// The condition of this type, if it is true.
pub fn condition<'a>(pod: &'a Pod, type_: &str) -> Option<&'a PodCondition> {
    let mut conditions = pod.status.as_ref()?.conditions.iter().flatten();
    conditions.find(|condition| condition.type_ == type_ && condition.status == "True")
}
