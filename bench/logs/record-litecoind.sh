#!/bin/bash
# Records the logs of two litecoind regtest peers, a miner and a follower, on loopback.
# unshare -n bash bench/logs/record-litecoind.sh FOLDER [BLOCKS] [SEED]
set -eu
out=$1 blocks=${2:-600}
RANDOM=${3:-1}
ip link set lo up
mkdir -p "$out/miner" "$out/follower"

start() {
  HOME=$out/$1 litecoind -regtest -datadir="$out/$1" -bind="127.0.0.1:$2" -port="$2" -rpcport=$(($2 + 1)) \
    -rpcuser=u -rpcpassword=p -dnsseed=0 -discover=0 -listenonion=0 -upnp=0 -listen=1 \
    -fallbackfee=0.001 -printtoconsole=0 -vbparams=mweb:-2:0 "${@:3}" &
}
call() {
  curl -sf -u u:p --retry 30 --retry-all-errors --retry-delay 1 \
    -d "{\"method\":\"$2\",\"params\":[${3:-}]}" "http://127.0.0.1:$1"
}
trap 'kill $(jobs -p); wait' EXIT
start miner 19500 -debug=bench -debug=validation -debug=mempool -debug=rpc -whitelist=127.0.0.1
start follower 19510 -debug=1 -debugexclude=libevent -debugexclude=leveldb -logtimemicros \
  -connect=127.0.0.1:19500

call 19501 createwallet '"w"' >/dev/null
address=$(call 19501 getnewaddress | cut -d, -f1 | cut -d: -f2)
call 19501 generatetoaddress "150,$address" >/dev/null
sleep 5
for node in miner follower; do : >"$out/$node/regtest/debug.log"; done

for ((block = 0; block < blocks; block++)); do
  for ((sends = RANDOM % 4; sends > 1; sends--)); do
    call 19501 sendtoaddress "$address,0.1" >/dev/null
    sleep "0.$((RANDOM % 4))"
  done
  ((RANDOM % 2)) || call 19511 getblockchaininfo >/dev/null
  sleep "0.$((5 + RANDOM % 5))"
  call 19501 generatetoaddress "1,$address" >/dev/null
done
for node in miner follower; do cp "$out/$node/regtest/debug.log" "$out/$node.log"; done
