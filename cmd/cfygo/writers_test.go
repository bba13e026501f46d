package cfygo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// tallyOfWrites is what a board must hold when all writers have ended.
type tallyOfWrites struct {
	// repeatable tells, for each token, whether a run that was repeated may have saved it too.
	repeatable map[string]bool
	count      int64
}

// drawMoves returns one writer's moves, each VERB:KEY:TOKEN. A script that runs again repeats
// what it did before it saved, so only what follows its save is counted on to happen once.
func (t *tallyOfWrites) drawMoves(random *rand.Rand, writer string) string {
	var moves []string
	saveAt := random.IntN(6) - 2
	for i := range 4 {
		token, list := writer+"-"+strconv.Itoa(i), "list"+strconv.Itoa(random.IntN(2))
		switch verb := random.IntN(6); {
		case i == saveAt:
			moves = append(moves, "save::")
		case verb == 0 && i > saveAt:
			moves, t.count = append(moves, "count:count:"), t.count+1
		case verb == 1:
			moves = append(moves, "take:"+list+":")
		case verb == 2:
			moves, t.repeatable[token] = append(moves, "nest:tree:"+token), false
		default:
			moves, t.repeatable[token] = append(moves, "append:"+list+":"+token), i < saveAt
		}
	}
	return strings.Join(moves, " ")
}

func (t *tallyOfWrites) check(board value.Map) error {
	found := map[string]int{}
	for _, key := range []string{"list0", "list1", "taken"} {
		for token := range strings.FieldsSeq(value.Text(board[key])) {
			found[token]++
		}
	}
	tree, _ := board["tree"].(map[string]any)
	for token := range tree {
		found[token]++
	}
	var problems []error
	for token, repeatable := range t.repeatable {
		if found[token] == 0 || found[token] > 1 && !repeatable {
			problems = append(problems, fmt.Errorf("%s is there %d times", token, found[token]))
		}
	}
	if count, _ := board["count"].(int64); count != t.count {
		problems = append(problems, fmt.Errorf("the count is %d, want %d", count, t.count))
	}
	return errors.Join(problems...)
}

// appendThroughAPI tries until its write is acknowledged. It sends the version that it read, plus ahead.
func appendThroughAPI(ctx context.Context, api *client.Client, id, token string, ahead int) error {
	for ; ; time.Sleep(20 * time.Millisecond) {
		board, err := api.NodeInstance(ctx, id)
		if err != nil {
			return err
		}
		runtime := value.CloneMap(board.Runtime)
		list, _ := runtime["list0"].(string)
		runtime["list0"] = list + " " + token
		_, err = api.UpdateNodeInstance(ctx, id, client.InstanceUpdate{Version: board.Version + ahead, Runtime: runtime})
		if !client.Conflict.Is(err) && !client.RunningExecution.Is(err) {
			return err
		}
	}
}

// concurrent-writers SEED... installs the blueprint in app once for each seed, which draws
// what its scripts write, while clients of the API write too.
func concurrentWriters(ts *testscript.TestScript, _ bool, seeds []string) {
	ctx, daemon := context.Background(), &victim{ts: ts, api: &client.Client{}}
	daemon.start()
	defer daemon.kill()
	for _, word := range seeds {
		ts.Check(ts.Exec("cfy-go", "blueprints", "upload", "app", "-b", "app"))
		seed, err := strconv.ParseUint(word, 10, 64)
		ts.Check(err)
		random, id := rand.New(rand.NewPCG(seed, 0)), "d"+word
		want, moves := tallyOfWrites{repeatable: map[string]bool{}}, map[string]any{}
		for _, node := range []string{"shell", "python", "merging", "agent_shell", "agent_python", "agent_merging"} {
			for index := range 2 {
				writer := node + strconv.Itoa(index+1)
				moves[writer] = want.drawMoves(random, writer)
			}
		}
		request := client.NewDeployment{Blueprint: "app", Inputs: value.Map{"moves": moves}}
		_, err = daemon.api.CreateDeployment(ctx, id, request)
		ts.Check(err)
		boards, err := daemon.api.NodeInstances(ctx, map[string][]string{"deployment_id": {id}, "node_id": {"board"}})
		ts.Check(err)
		boardID := string(boards.Items[0].ID)

		var clients sync.WaitGroup
		failures := make([]error, 8)
		for i := range failures {
			token, delay := "api"+strconv.Itoa(i), time.Duration(random.IntN(2))*200*time.Millisecond
			want.repeatable[token] = false
			clients.Go(func() {
				time.Sleep(delay)
				failures[i] = appendThroughAPI(ctx, daemon.api, boardID, token, i%2)
			})
		}
		err = ts.Exec("cfy-go", "executions", "start", "install", "-d", id, "--task-retries", "0")
		clients.Wait()
		if err != nil {
			ts.Fatalf("seed %d: %s", seed, ts.ReadFile("stderr"))
		}
		board, readErr := daemon.api.NodeInstance(ctx, boardID)
		ts.Check(errors.Join(readErr, errors.Join(failures...), ts.Exec("cfy-go", "-q", "uninstall", id)))
		if err := want.check(board.Runtime); err != nil {
			ts.Fatalf("seed %d, with the moves %v:\n%v", seed, moves, err)
		}
	}
}
