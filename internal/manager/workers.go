package manager

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// plannedAtOnce is how many deployments are planned side by side. Planning may wait for a cloud.
const plannedAtOnce = 4

func sideBySide(n int, work func(i int)) {
	var workers sync.WaitGroup
	next := make(chan int)
	for range min(plannedAtOnce, n) {
		workers.Go(func() {
			for i := range next {
				work(i)
			}
		})
	}
	for i := range n {
		next <- i
	}
	close(next)
	workers.Wait()
}

// survive turns a panic into an error, for work that would be taken up again at each start of the daemon.
func survive(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
