#!/bin/bash
# make_stores.sh <keytool> <folder>: one client key with its authority, in every kind of store.
set -euo pipefail
program=$1
keytool() { "$program" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -noprompt "$@" 2>>log || { cat log >&2; exit 1; }; }
rm -rf "$2" && mkdir -p "$2" && cd "$2"

both=(-keystore both.jks -storetype JKS -storepass store-secret)
keytool -genkeypair "${both[@]}" -keypass key-secret -keyalg EC -alias authority -dname CN=Authority -ext bc:c
keytool -genkeypair "${both[@]}" -keypass key-secret -keyalg EC -alias client -dname CN=Client \
  -signer authority -signerkeypass key-secret
keytool -exportcert "${both[@]}" -alias authority -rfc -file authority.pem

copy=(-importkeystore -srckeystore both.jks -srcstorepass store-secret -srcalias client -srckeypass key-secret
  -deststorepass store-secret)
keytool "${copy[@]}" -destkeystore client.jks -deststoretype JKS -destkeypass key-secret
keytool "${copy[@]}" -destkeystore client.p12 -destkeypass store-secret
keytool "${copy[@]}" -destkeystore java8.p12 -destkeypass store-secret -J-Dkeystore.pkcs12.legacy
# Without a checksum or slow key derivation, so that damage reaches the parser, and quickly.
keytool "${copy[@]}" -destkeystore bare.p12 -destkeypass store-secret -J-Dkeystore.pkcs12.macAlgorithm=NONE \
  -J-Dkeystore.pkcs12.certPbeIterationCount=1 -J-Dkeystore.pkcs12.keyPbeIterationCount=1

trust=(-importcert -file authority.pem -storepass store-secret)
keytool "${trust[@]}" -keystore trust.jks -storetype JKS
keytool "${trust[@]}" -keystore trust.p12
