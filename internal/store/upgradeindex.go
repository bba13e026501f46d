package store

import (
	"errors"
	"slices"
	"time"
)

// formerly parts a deleted user's records from those of the namesake who came later.
type formerly map[string]*User

func (users formerly) owner(name string, made time.Time) string {
	if u := users[name]; u != nil && made.Before(u.CreatedAt) {
		return name + ownerMark + "former"
	}
	return name
}

// upgradeIndexed brings the indexed records of format 1 up to date, and with them the index.
func (tx *Tx) upgradeIndexed() error {
	all, err := tx.Users().List()
	users := formerly{}
	for _, u := range all {
		users[u.Name] = u
	}
	disown := func(by *string, made time.Time) (changed bool, _ error) {
		was := *by
		*by = users.owner(was, made)
		return *by != was, nil
	}
	return errors.Join(err,
		reindex(tx, blueprints, func(b *Blueprint) (bool, error) { return disown(&b.CreatedBy, b.CreatedAt) }),
		reindex(tx, secrets, func(s *Secret) (bool, error) { return disown(&s.CreatedBy, s.CreatedAt) }),
		reindex(tx, schedules, func(s *Schedule) (bool, error) { return disown(&s.CreatedBy, s.CreatedAt) }),
		reindex(tx, executions, func(e *Execution) (bool, error) { return disown(&e.CreatedBy, e.CreatedAt) }),
		reindex(tx, deployments, func(d *Deployment) (bool, error) {
			d.CreatedBy = users.owner(d.CreatedBy, d.CreatedAt)
			return true, tx.upgradeDeployment(d)
		}),
	)
}

// reindex stores the records that change alters, and adds all to the lists that format 1 lacked.
func reindex[T any](tx *Tx, x indexed[T], change func(*T) (bool, error)) error {
	var keys []string
	err := tx.reader.Scan(x.name, "", "", func(key string, _ []byte) (bool, error) {
		keys = append(keys, key)
		return true, nil
	})
	for _, key := range keys {
		record, err := x.get(&tx.View, key)
		if err != nil {
			return err
		}
		from := slices.DeleteFunc(x.places(record), func(p place) bool {
			return p.field == stateField || p.field == eventsField || p.field == conditionField
		})
		if changed, err := change(record); err != nil {
			return err
		} else if changed {
			x.put(tx, key, record)
		}
		tx.moves[join(x.name, key)] = &move{kind: x.name, from: from, to: x.places(record), is: x.caption(record)}
	}
	return err
}

// upgradeDeployment moves its queue out of its record, and notes its states and its secrets there.
func (tx *Tx) upgradeDeployment(d *Deployment) error {
	type queued struct {
		Queue []ExecutionID `json:"queue"`
	}
	old, badRecord := table[queued](deployments.table).get(&tx.View, d.key())
	p, badPlan := tx.Deployments().Plan(d.DeploymentKey)
	states, badStates := tx.Instances().countStates(d.DeploymentKey)
	records, badInstances := tx.Instances().List(d.DeploymentKey)
	if err := errors.Join(badRecord, badPlan, badStates, badInstances); err != nil {
		return err
	}
	for _, id := range old.Queue {
		tx.Queues().Enqueue(d, id)
	}
	d.name(p)
	d.Size.States, d.Size.Broken = states, 0
	for _, record := range records {
		d.Size.CountFindings(record)
	}

	// Format 1 kept no list of the secrets that were read, but it kept their texts.
	credentials, err := tx.Secrets().Get(d.Tenant, CloudSecret)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	read, err := table[string](concealed).list(&tx.View, d.prefix())
	if slices.Contains(read, credentials.Value) {
		d.Used = []string{CloudSecret}
	}
	return err
}
