package cloud

// Resumed undoes Suspended, and so leaves a server that its user had stopped or paused.
var Resumed = Power{status: Running.status, actions: map[string]string{Suspended.status: "resume"}, met: Suspended.met}
