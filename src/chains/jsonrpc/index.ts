// What an adapter for a JSON-RPC chain is built from. The package exports it as `jsonRpc`.

export { askNode, callNode } from './ask-node.js';
export { canonicalJson } from './canonical.js';
export { codes, type Envelope, RpcError } from './envelope.js';
export { itemsOf, listText, memberOf, stringOf, valueOf, withMember } from './json-text.js';
export { errorKey, judgeRpc, judgeRpcStart } from './judge.js';
export { rpcPacking } from './packing.js';
export { errorAnswer, replyOf, resultAnswer, type RpcReply } from './reply.js';
export { paramsOf, type ParseOptions, type RpcRequest } from './request.js';
export { bodyOf, classifyRpc, refuseRpc, type RpcCall, rpcCall, shareAnswers } from './rpc-call.js';
