package openstacktest

import "net/http"

// restoredFrom is a field of the fake's own, with the id of the backup whose data a volume has.
const restoredFrom = "restored_from"

func addBackups(c *Cloud, volumes *table) {
	backups := c.define(&table{
		path: "/volume/v3/backups", one: "backup", many: "backups", defaults: object{"status": "available"},
	})
	c.handleItem("POST", backups, "/restore", func(_ *http.Request, backup, body object) (object, *refusal) {
		volume, refused := volumes.need(body.Object("restore").Text("volume_id"))
		if refused != nil {
			return nil, refused
		} else if volume["status"] != "available" {
			return nil, refuse(http.StatusBadRequest, "Invalid volume: Volume to be restored to must be available")
		}
		volume["status"] = "restoring-backup"
		c.later(func() { volume["status"], volume[restoredFrom] = "available", backup.ID() })
		return body, nil
	})
}

// StopBackupService has backups fail, and stay, as they do where Cinder runs none.
func (c *Cloud) StopBackupService() {
	c.mu.Lock()
	defer c.mu.Unlock()
	backups := c.tables["backups"]
	backups.creating = func(backup object) *refusal {
		backup["status"], backup["fail_reason"] = "error", "Service not found for creating backup."
		return nil
	}
	backups.deleting = func(object) *refusal {
		return refuse(http.StatusNotFound, "Service cinder-backup could not be found.")
	}
}
