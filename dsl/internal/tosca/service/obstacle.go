package service

import "github.com/cfy-go/cfy-go/dsl/diag"

// Obstacle reports what is right as TOSCA, but keeps the service from being deployed here.
func Obstacle(report *diag.Report, pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	d := report.Warnf(pos, format, args...)
	d.Code = diag.Undeployable
	return d
}
