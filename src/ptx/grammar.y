/* The grammar of PTX 9. An instruction is `opcode.modifiers operands` here; which forms exist is
   the business of src/isa. */
%require "3.7"
%language "c++"
%define api.namespace {warpsim::ptx}
%define api.parser.class {Parser}
%define api.value.type variant
%define api.value.automove
%define api.token.constructor
%define parse.error detailed
%lex-param {void* scanner}
%parse-param {void* scanner} {Builder& builder}
%expect 0

%code requires {
#include "ptx/builder.h"
}

%code {
#include "base/error.h"
#include "ptx/constant.h"
#include "ptx/textures.h"

warpsim::ptx::Parser::symbol_type ptx_lex(void* scanner);
#define yylex ptx_lex

namespace {
using Kind = warpsim::ptx::Operand::Kind;

template <class T>
std::vector<T> appended(std::vector<T> list, T item) {
  list.push_back(std::move(item));
  return list;
}
}  // namespace
}

%token VERSION ".version" TARGET ".target" ADDRESS_SIZE ".address_size" FILE_DIRECTIVE ".file"
%token LOC ".loc" PRAGMA ".pragma" ALIAS ".alias" ENTRY ".entry" FUNC ".func" ALIGN ".align"
%token ATTRIBUTE ".attribute" CALLPROTOTYPE ".callprototype" TARGETS "list of targets"
%token LONE_FUNCTION "a kernel" GENERIC "generic" AND "&&" OR "||"
%token <Linkage> LINKAGE "linkage"
%token <Space> SPACE "state space"
%token <Operand> INTEGER "integer"
%token <std::string_view> WORD "name" MODIFIER "modifier" TUNING "directive" STRING "string"
%token <std::string_view> REAL "real number" SHIFT "shift" ORDER "<= or >=" EQUALITY "== or !="

%nterm <Linkage> linkage
%nterm <Variable> qualifiers declarators declarator shape parameter
%nterm <std::vector<Variable>> parameters parameter_list
%nterm <Instruction> operation opcode
%nterm <Operand> operand assignment
%nterm <std::vector<Operand>> operands operand_list assignments
%nterm <std::vector<u64>> integers
%nterm <std::string_view> name_or_sink

%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUALITY
%left '<' '>' ORDER
%left SHIFT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

input: module | LONE_FUNCTION function ;

module: version target module_items ;

version: VERSION REAL { builder.set_version($2); } ;

target:
    TARGET WORD      { builder.add_target($2); }
  | target ',' WORD  { builder.add_target($3); }
  ;

module_items: %empty | module_items module_item ;

module_item:
    target
  | ADDRESS_SIZE INTEGER     { builder.set_address_size($2.bits); }
  | ALIAS WORD ',' WORD ';'  { builder.add_alias($2, $4); }
  | file
  | pragma
  | declarators ';'
  | function
  ;

file:
    FILE_DIRECTIVE INTEGER STRING                          { builder.add_file($2.bits, $3); }
  | FILE_DIRECTIVE INTEGER STRING ',' INTEGER ',' INTEGER  { builder.add_file($2.bits, $3); }
  ;

pragma: pragma_texts ';' ;

pragma_texts:
    PRAGMA STRING            { builder.add_pragma($2); }
  | pragma_texts ',' STRING  { builder.add_pragma($3); }
  ;

/* Variables */

linkage: %empty { $$ = Linkage::kInternal; } | LINKAGE { $$ = $1; } ;

qualifiers:
    linkage SPACE             { $$ = Variable{.space = $2, .linkage = $1}; }
  | qualifiers MODIFIER       { $$ = $1; Builder::qualify($$, $2); }
  | qualifiers SPACE          { $$ = $1; $$.pointee = $2; }
  | qualifiers ALIGN INTEGER  { $$ = $1; Builder::align($$, $3.bits); }
  | qualifiers ATTRIBUTE '(' MODIFIER attribute_end  { $$ = $1; Builder::qualify($$, $4); }
  ;

attribute_end: ')' | '(' integers ')' ')' ;

/* Its value is the qualifiers, for the next name in the list. */
declarators:
    qualifiers declarator       { $$ = $1; builder.declare(Builder::qualified($2, $$)); }
  | declarators ',' declarator  { $$ = $1; builder.declare(Builder::qualified($3, $$)); }
  ;

declarator:
    shape              { $$ = $1; }
  | shape '=' operand  { $$ = $1; $$.initialiser = $3; }
  ;

shape:
    name_or_sink           { $$ = Variable{.name = $1, .line = builder.line()}; }
  | WORD '<' INTEGER '>'   { $$ = Variable{.name = $1, .range = $3.bits, .line = builder.line()}; }
  | shape '[' ']'          { $$ = $1; $$.dimensions.push_back(0); }
  | shape '[' operand ']'  { $$ = $1; $$.dimensions.push_back(integer_value($3)); }
  ;

name_or_sink: WORD { $$ = $1; } | '_' { $$ = "_"; } ;

/* Functions */

function: function_head tunings function_end  { builder.end_function(); } ;

function_head:
    linkage ENTRY WORD parameters  { builder.begin_function($1, true, $3, {}, $4); }
  | linkage FUNC function_attribute parameters WORD parameters
                                   { builder.begin_function($1, false, $5, $4, $6); }
  ;

function_attribute: %empty | ATTRIBUTE '(' MODIFIER attribute_end ;

parameters: %empty {} | '(' ')' {} | '(' parameter_list ')' { $$ = $2; } ;

parameter_list:
    parameter                     { $$.push_back($1); }
  | parameter_list ',' parameter  { $$ = appended($1, $3); }
  ;

parameter: qualifiers shape { $$ = Builder::qualified($2, $1); } ;

tunings:
    %empty
  | tunings TUNING           { builder.add_directive($2, {}); }
  | tunings TUNING integers  { builder.add_directive($2, $3); }
  | tunings pragma
  ;

integers:
    INTEGER               { $$.push_back($1.bits); }
  | integers ',' INTEGER  { $$ = appended($1, u64{$3.bits}); }
  ;

function_end: ';' | block ;

block: '{' { builder.open_scope(); } statements '}' { builder.close_scope(); } ;

statements: %empty | statements statement ;

statement:
    block
  | ';'
  | file
  | pragma
  | declarators ';'
  | LOC INTEGER INTEGER INTEGER inlining  { builder.set_source({$2.bits, $3.bits, $4.bits}); }
  | WORD ':'                              { builder.add_label($1); }
  | WORD ':' TARGETS operand_list ';'     { builder.add_label($1, $4); }
  | WORD ':' CALLPROTOTYPE parameters '_' parameters prototype_tunings ';'  { builder.add_label($1); }
  | operation ';'                         { builder.add_instruction($1); }
  | '@' WORD operation ';'                { builder.add_instruction($3, $2, false); }
  | '@' '!' WORD operation ';'            { builder.add_instruction($4, $3, true); }
  ;

inlining:
    %empty
  | ',' WORD WORD name_offset ',' WORD INTEGER INTEGER INTEGER      { builder.set_caller({$7.bits, $8.bits, $9.bits}); }
  | ',' WORD MODIFIER name_offset ',' WORD INTEGER INTEGER INTEGER  { builder.set_caller({$7.bits, $8.bits, $9.bits}); }
  ;

name_offset: %empty | '+' INTEGER ;

prototype_tunings: %empty | prototype_tunings TUNING | prototype_tunings TUNING INTEGER ;

/* Instructions */

operation: opcode operands { $$ = $1; $$.operands = $2; } ;

opcode:
    WORD             { $$ = Instruction{.opcode = std::string($1), .line = builder.line()}; }
  | opcode MODIFIER  { $$ = $1; $$.opcode.append(".").append($2); }
  | opcode SPACE     { $$ = $1; $$.opcode.append(".").append(space_name($2)); }
  ;

operands: %empty {} | operand_list { $$ = $1; } ;

operand_list:
    operand                   { $$.push_back($1); }
  | operand_list ',' operand  { $$ = appended($1, $3); }
  ;

operand:
    WORD                         { $$ = Operand{.kind = Kind::kName, .name = $1}; }
  | '_'                          { $$ = Operand{.kind = Kind::kSink}; }
  | INTEGER                      { $$ = $1; }
  | REAL                         { $$ = float_literal($1); }
  | '{' operands '}'             { $$ = Operand{.kind = Kind::kVector, .items = $2}; }
  | '{' assignments '}'          { $$ = Operand{.kind = Kind::kVector, .items = $2}; }
  | '(' operands ')'             { $$ = Operand{.kind = Kind::kList, .items = $2}; }
  | '[' operand_list ']'         { $$ = Operand{.kind = Kind::kAddress, .items = $2}; }
  | '[' operand_list ']' MODIFIER  { $$ = Operand{.kind = Kind::kAddress, .items = $2}; }
  | WORD '[' operand ']'         { $$ = Operand{.kind = Kind::kElement, .name = $1, .items = {$3}}; }
  | GENERIC '(' operand ')'      { $$ = Operand{.kind = Kind::kGeneric, .items = {$3}}; }
  | INTEGER '(' operand ')'      { $$ = Operand{.kind = Kind::kMasked, .bits = $1.bits, .items = {$3}}; }
  | '(' MODIFIER ')' operand %prec UNARY  { $$ = fold($2, $4); }
  | '+' operand %prec UNARY      { $$ = fold("+", $2); }
  | '-' operand %prec UNARY      { $$ = fold("-", $2); }
  | '!' operand %prec UNARY      { $$ = fold("!", $2); }
  | '~' operand %prec UNARY      { $$ = fold("~", $2); }
  | operand '*' operand          { $$ = fold($1, "*", $3); }
  | operand '/' operand          { $$ = fold($1, "/", $3); }
  | operand '%' operand          { $$ = fold($1, "%", $3); }
  | operand '+' operand          { $$ = fold($1, "+", $3); }
  | operand '-' operand          { $$ = fold($1, "-", $3); }
  | operand SHIFT operand        { $$ = fold($1, $2, $3); }
  | operand '<' operand          { $$ = fold($1, "<", $3); }
  | operand '>' operand          { $$ = fold($1, ">", $3); }
  | operand ORDER operand        { $$ = fold($1, $2, $3); }
  | operand EQUALITY operand     { $$ = fold($1, $2, $3); }
  | operand '&' operand          { $$ = fold($1, "&", $3); }
  | operand '^' operand          { $$ = fold($1, "^", $3); }
  | operand '|' operand          { $$ = fold($1, "|", $3); }
  | operand AND operand          { $$ = fold($1, "&&", $3); }
  | operand OR operand           { $$ = fold($1, "||", $3); }
  | operand '?' operand ':' operand  { $$ = fold_choice($1, $3, $5); }
  ;

/* The fields of a sampler or texture reference: numbers that carry the field's name. */
assignments:
    assignment                  { $$.push_back($1); }
  | assignments ',' assignment  { $$ = appended($1, $3); }
  ;

assignment:
    WORD '=' WORD     { $$ = sampler_field($1, $3); }
  | WORD '=' INTEGER  { $$ = $3; $$.name = $1; }
  ;

%%

void warpsim::ptx::Parser::error(const std::string& message) {
  fail(Status::kInvalidPtx, "{} at '{}'", message, builder.last_token().substr(0, 80));
}
