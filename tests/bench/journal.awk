# A made-up journal of `seconds` on `nodes` nodes, whose observers speak every `beat`
# seconds. Each is still for one beat in four, and a link dies for the last minute.
BEGIN {
    print "{\"version\":1,\"mpiwarden\":\"bench\"}"
    printf "{\"event\":\"begin\",\"grace\":20,\"patience\":960,\"stall\":600,\"attempts\":3,"
    printf "\"window\":120,\"heartbeat\":%d,\"spans_nodes\":true}\n", beat
    print "{\"action\":\"launch\"}\n{\"event\":\"started\"}"
    for (time = 1; time <= seconds; time++) {
        for (node = time % beat; node < nodes; node += beat) {
            printf "{\"event\":\"news\",\"time\":%d,\"observer\":%d,\"node\":\"n%d\",", time, node, node
            printf "\"ranks\":128,\"mpi\":true,"
            if (node == 7 && time > seconds - 60) {
                printf "\"link.peer\":\"n9\",\"link.device\":\"eth1\",\"link.tries\":4,"
                printf "\"link.network\":\"10.0.0.0/8\",\"link.seconds\":3,"
            }
            print (int(time / beat) + node) % 4 ? "\"moving\":true,\"still\":0.01}" : "\"still\":6}"
        }
        printf "{\"event\":\"tick\",\"time\":%d,\"printed\":true}\n", time
    }
    printf "{\"event\":\"ended\",\"time\":%d}\n", seconds
}
