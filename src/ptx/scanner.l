/* PTX's tokens. A word keeps its dotted suffixes, so `ld.global.f32` and `%tid.x` are one token. */
%option reentrant noyywrap nounput noinput never-interactive nodefault prefix="ptx_"
%option extra-type="warpsim::ptx::Builder*"

%{
#include "base/error.h"
#include "ptx/builder.h"
#include "ptx/constant.h"
#include "ptx/grammar.h"

using warpsim::Status;
using warpsim::ptx::Linkage;
using warpsim::ptx::Parser;
using warpsim::ptx::Space;

#define YY_DECL Parser::symbol_type ptx_lex(yyscan_t yyscanner)
#define YY_USER_ACTION text = yyextra->take(yyleng);
#define YY_EXIT_FAILURE (throw std::bad_alloc(), 1)
%}

%x COMMENT SECTION

FOLLOW     [A-Za-z0-9_$]
NAME       [A-Za-z]{FOLLOW}*|[_$%]{FOLLOW}+
SUFFIX     \.[A-Za-z0-9_]+(::[A-Za-z0-9_]+)*
HEX        [0-9A-Fa-f]
EXPONENT   [eE][-+]?[0-9]+

%%
%{
  std::string_view text;
  if (yyextra->starts_lone_function()) return Parser::make_LONE_FUNCTION();
%}

[ \t\r\n\f\v]+        ;
"//".*                ;
"#"[ \t]*("line"|[0-9]).*  ;
"@@DWARF".*           ;
"/*"                  BEGIN(COMMENT);
<COMMENT>"*/"         BEGIN(INITIAL);
<COMMENT>[^*]+|"*"    ;

  /* Sections hold DWARF data, which the simulator has no use for. */
".section"            BEGIN(SECTION);
<SECTION>[^}/]+|"/"|"//".*  ;
<SECTION>"}"          BEGIN(INITIAL);
<COMMENT,SECTION><<EOF>>  warpsim::fail(Status::kInvalidPtx, "a comment or section is never closed");

".version"            return Parser::make_VERSION();
".target"             return Parser::make_TARGET();
".address_size"       return Parser::make_ADDRESS_SIZE();
".file"               return Parser::make_FILE_DIRECTIVE();
".loc"                return Parser::make_LOC();
".pragma"             return Parser::make_PRAGMA();
".alias"              return Parser::make_ALIAS();
".entry"              return Parser::make_ENTRY();
".func"               return Parser::make_FUNC();
".align"              return Parser::make_ALIGN();
".attribute"          return Parser::make_ATTRIBUTE();
".callprototype"      return Parser::make_CALLPROTOTYPE();
".branchtargets"|".calltargets"  return Parser::make_TARGETS();

".maxntid"|".reqntid"|".minnctapersm"|".maxnctapersm"|".maxnreg"|".noreturn" |
".reqnctapercluster"|".explicitcluster"|".maxclusterrank"|".blocksareclusters" |
".abi_preserve"|".abi_preserve_control"  return Parser::make_TUNING(text.substr(1));

".extern"             return Parser::make_LINKAGE(Linkage::kExtern);
".visible"            return Parser::make_LINKAGE(Linkage::kVisible);
".weak"               return Parser::make_LINKAGE(Linkage::kWeak);
".common"             return Parser::make_LINKAGE(Linkage::kCommon);

".reg"                return Parser::make_SPACE(Space::kRegister);
".sreg"               return Parser::make_SPACE(Space::kSpecial);
".const"              return Parser::make_SPACE(Space::kConstant);
".global"             return Parser::make_SPACE(Space::kGlobal);
".local"              return Parser::make_SPACE(Space::kLocal);
".param"              return Parser::make_SPACE(Space::kParameter);
".shared"             return Parser::make_SPACE(Space::kShared);
".tex"                return Parser::make_SPACE(Space::kTexture);

0[fF]{HEX}{8}|0[dD]{HEX}{16}                                   |
([0-9]+\.[0-9]*|\.[0-9]+){EXPONENT}?|[0-9]+{EXPONENT}          return Parser::make_REAL(text);
(0[xX]{HEX}+|0[bB][01]+|[0-9]+)U?  return Parser::make_INTEGER(warpsim::ptx::integer_literal(text));
"WARP_SZ"             return Parser::make_INTEGER(warpsim::ptx::integer_literal("32"));

"generic"/[ \t]*"("   return Parser::make_GENERIC();
({NAME})({SUFFIX})*   return Parser::make_WORD(text);
{SUFFIX}              return Parser::make_MODIFIER(text.substr(1));
\"([^"\\\n]|\\.)*\"   return Parser::make_STRING(text.substr(1, text.size() - 2));

"<<"                  return Parser::make_SHIFT(text);
">>"                  return Parser::make_SHIFT(text);
"<="|">="             return Parser::make_ORDER(text);
"=="|"!="             return Parser::make_EQUALITY(text);
"&&"                  return Parser::make_AND();
"||"                  return Parser::make_OR();
[({\[]                yyextra->nest(1); return Parser::symbol_type(yytext[0]);
[)}\]]                yyextra->nest(-1); return Parser::symbol_type(yytext[0]);
[-+*/%&|^~!<>=?:;,@_] return Parser::symbol_type(yytext[0]);

.                     warpsim::fail(Status::kInvalidPtx, "unexpected character {:#04x}", yytext[0] & 0xFF);
<<EOF>>               return Parser::make_YYEOF();

%%
