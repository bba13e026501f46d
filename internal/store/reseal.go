package store

import (
	"context"
	"crypto/cipher"
	"fmt"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
)

// keyring seals under its first key, and opens under any.
type keyring struct {
	cipher.AEAD
	older []cipher.AEAD
}

func newKeyring(key []byte, older [][]byte) (k keyring, err error) {
	k.AEAD, err = chacha20poly1305.NewX(key)
	for i := 0; i < len(older) && err == nil; i++ {
		var aead cipher.AEAD
		aead, err = chacha20poly1305.NewX(older[i])
		k.older = append(k.older, aead)
	}
	return k, err
}

func (k keyring) Open(dst, nonce, sealed, place []byte) ([]byte, error) {
	plain, err := k.AEAD.Open(dst, nonce, sealed, place)
	for i := 0; i < len(k.older) && err != nil; i++ {
		plain, err = k.older[i].Open(dst, nonce, sealed, place)
	}
	return plain, err
}

// sealedTables are all but the index. The first is the one that Open reads, so
// that from then on the older key alone is refused.
var sealedTables = []string{
	metaTable,
	agentData.name,
	assignments.name,
	audit.name,
	tenants.name,
	users.name,
	tokens.name,
	globals.name,
	Sites.table.name, BlueprintFilters.table.name, DeploymentFilters.table.name, DeploymentGroups.table.name,
	executionGroups.name, groupOrders.name, groupMembers.name, memberStates.name, activeGroups.name, groupLogs.name,
	userGroups.name,
	icons.name,
	secrets.name,
	blueprints.name,
	captions.name,
	archives.name,
	downloads.name,
	deployments.name,
	plans.name,
	nested.name,
	instances.name,
	homes.name,
	concealed.name,
	deleted.name,
	revisions.name,
	updates.name,
	executions.name,
	history.name,
	journal.name,
	events.name,
	mailboxes.name,
	policyMemories.name,
	schedules.name,
	agenda.name,
	queues.name,
	ledger.name,
	chunked.name,
	chunks.name,
	staged.name,
	uploadedPlugins.name,
	pluginTypes.name,
	wagons.name,
	workdirs.name,
	workFiles.name,
	workContents.name,
	stacks.name,
	stackNames.name,
	tendedStacks.name,
	deletedStacks.name,
	deletionOrder.name,
	softwareConfigs.name,
	softwareDeployments.name,
	softwareSizes.name,
	softwareTargets.name,
	reachedHooks.name,
	abandonedMarks.name,
	restores.name,
	lineages.name,
	heirs.name,
	liveStacks.name,
	releases.name,
	pluginUpdates.name,
}

// Reseal writes each record anew under the first key, and counts them. It takes
// many transactions, between which the store needs its older keys too.
func (s *Store) Reseal(ctx context.Context) (count int, err error) {
	for _, name := range sealedTables {
		for from, more := "", true; more; {
			var keys []string
			err := s.Update(ctx, func(tx *Tx) (err error) {
				keys, err = tx.resealSome(table[[]byte]{name, "record of " + name}, from)
				return err
			})
			if err != nil {
				return count, fmt.Errorf("seal the records anew: %w", err)
			}
			more = len(keys) > 0
			if more {
				count, from = count+len(keys), keys[len(keys)-1]+separator
			}
		}
	}
	return count, s.Update(ctx, func(tx *Tx) error {
		ledger.put(tx, rotationKey, amendment{At: time.Now()})
		return nil
	})
}

func (tx *Tx) resealSome(t table[[]byte], from string) (keys []string, err error) {
	const batchSize = 4 << 20
	var records [][]byte
	size := 0
	err = tx.reader.Scan(t.name, "", from, func(key string, data []byte) (bool, error) {
		if t.name == metaTable && key == versionKey {
			return true, nil
		}
		plain, err := t.decode(&tx.View, key, data)
		keys, records, size = append(keys, key), append(records, plain), size+len(data)
		return size < batchSize, err
	})
	for i, key := range keys {
		t.put(tx, key, records[i])
	}
	return keys, err
}
