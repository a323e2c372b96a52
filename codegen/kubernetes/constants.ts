/** The largest body that the API server reads. */
export const MAX_REQUEST_BYTES = 3 * 1024 * 1024;

/** The annotation in which `kubectl apply` keeps what it last sent. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
