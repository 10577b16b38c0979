// Writes Go's own profiles of CPU time, allocations and blocking to the current folder.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]int

func mix(n int) int {
	return n * n % 1000003 * n % 999983 // inlined
}

//go:noinline
func compute() {
	sum := 0
	for i := 0; i < 100000; i++ {
		sum += mix(i + sum)
	}
	kept = append(kept[:len(kept)%3], make([]int, 5000+sum%2))
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pb.gz")
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 4096
	runtime.SetBlockProfileRate(1)
	pprof.StartCPUProfile(create("cpu"))
	done := make(chan bool)
	go pprof.Do(context.Background(), pprof.Labels("thread", "worker"), func(context.Context) {
		for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
			compute()
		}
		done <- true
	})
	<-done
	pprof.StopCPUProfile()
	runtime.GC()
	for _, name := range []string{"heap", "allocs", "block"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
}
